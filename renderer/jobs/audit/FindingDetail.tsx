import { Button, Flex, Heading, Text } from '@radix-ui/themes';
import type { ReactElement } from 'react';
import { placeOf, type Finding } from '../../../app/protocol/audit';
import { CHAT_LIMITS } from '../../../app/protocol/chat';
import { startChatWith } from '../../chat/actions';
import { addToDraft, loadDraft } from '../../chat/drafts';
import { client } from '../../shared/client';
import { attempt } from '../../shared/toasts';

interface FindingDetailProps {
  finding: Finding;
  model: string;
  onToggle: () => void;
}

/** Fills in a new chat with the finding and all the code that the model saw, and sends nothing. */
async function continueInChat(finding: Finding, model: string): Promise<void> {
  const { job, position, severity, problem, fix } = finding;
  const { customId, prompt: request } = await client.call('batch.detail', { job, position });
  const text = request.slice(Math.max(0, request.search(/File: .+\n\d+\|/)));
  await loadDraft(null);
  addToDraft(null, {
    prompt:
      `An audit reported this at ${placeOf(finding)} (${severity}): ${problem}\n\n` +
      `It suggested: ${fix}\n\nIs it right? If so, write the fix.`,
    attachments: [{ name: customId, text: text.slice(0, CHAT_LIMITS.attachmentBytes) }],
  });
  startChatWith(model);
}

export function FindingDetail({ finding, model, onToggle }: FindingDetailProps): ReactElement {
  const { line, problem, fix, code, change, dismissed } = finding;
  return (
    <section className="audit-detail" aria-label="Finding" tabIndex={0}>
      <Flex gap="2" wrap="wrap">
        <Button size="1" variant="soft" onClick={() => attempt(continueInChat(finding, model))}>
          Continue in chat
        </Button>
        {change !== 'gone' && (
          <Button size="1" variant="soft" color="gray" onClick={onToggle}>
            {dismissed ? 'Restore' : 'Dismiss'}
          </Button>
        )}
      </Flex>
      <Heading as="h2" size="2" className="selectable">
        {placeOf(finding)}
      </Heading>
      <Text size="2" className="selectable">
        {problem}
      </Text>
      {code.length > 0 && (
        <pre className="audit-code selectable">
          {code.map(({ number, text }) => (
            <div key={number} data-pointed={number === line || undefined}>
              <span className="job-faint">{number}</span>
              <span>{text}</span>
            </div>
          ))}
        </pre>
      )}
      <Text size="2" className="selectable">
        <strong>Fix:</strong> {fix}
      </Text>
    </section>
  );
}
