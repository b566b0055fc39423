import type { LooseDocument } from '../collections/loose-documents';
import { cutIntoPassages } from '../collections/passages';
import type { CollectionsService } from '../collections/service';
import { affordableCount, LEAST_PASSAGES, promptRoom, worthGiving } from '../completion/passages';
import { sectionsOfText } from '../documents/document';
import { formatOf } from '../documents/formats';
import { isBlank, type Attachment, type ChatEstimate, type Draft } from '../protocol/chat';
import { MOST_PASSAGES, passageKey, type GivenPassage } from '../protocol/passages';
import type { FoundPassage } from '../protocol/collections';
import { estimate, type Dependencies as EstimateDependencies } from './estimate';
import type { PromptSource } from './prompt';

export interface Dependencies extends EstimateDependencies {
  collections: CollectionsService;
}

type Candidate = FoundPassage & Pick<GivenPassage, 'folder'>;

interface Request {
  source: PromptSource;
  firstNumber: number;
  /** The keys of passages that the user has dropped. Others do not take their places. */
  dropped: string[];
  signal: AbortSignal;
}

/** Marks the longest files as searched, until the rest leave room for an answer. */
async function fitFiles(
  given: Attachment[],
  costOf: (attachments: Attachment[]) => Promise<ChatEstimate>,
): Promise<{ attachments: Attachment[]; cost: ChatEstimate }> {
  const attachments: Attachment[] = given.map(({ name, text }) => ({ name, text }));
  let cost = await costOf(attachments);
  for (const file of [...attachments].sort((a, b) => b.text.length - a.text.length)) {
    if (cost.promptTokens <= promptRoom(cost.contextTokens)) break;
    file.searched = true;
    cost = await costOf(attachments);
  }
  return { attachments, cost };
}

/** Two files of one name are told apart, as an index knows a file by its name. */
function looseDocuments(files: Attachment[]): LooseDocument[] {
  return files.map(({ name, text }, at) => {
    const copies = files.slice(0, at).filter((file) => file.name === name).length;
    const sections =
      formatOf(name) === 'pdf' ? sectionsOfText(text) : [{ page: null, heading: null, text }];
    return { name: copies > 0 ? `(${copies + 1}) ${name}` : name, sections };
  });
}

/** For a message such as "Summarise this". The files take turns. */
function openings(documents: LooseDocument[]): Candidate[] {
  return documents
    .flatMap(({ name, sections }) => {
      const beginning = sections
        .slice(0, MOST_PASSAGES)
        .map((section) => ({ ...section, text: section.text.slice(0, 2000 * MOST_PASSAGES) }));
      return cutIntoPassages(name, beginning)
        .slice(0, MOST_PASSAGES)
        .map((passage, at) => ({ ...passage, file: name, folder: null, score: -at, fits: false }));
    })
    .sort((a, b) => b.score - a.score);
}

async function findCandidates(
  { collections }: Dependencies,
  { settings, history, message }: PromptSource,
): Promise<{ candidates: Candidate[]; nearest: Candidate[]; notes: string[] }> {
  const found: Candidate[] = [];
  const notes = new Set<string>();
  const searched = ({ attachments }: Draft): Attachment[] =>
    attachments.filter((file) => file.searched);
  const [query, limit] = [message.prompt, MOST_PASSAGES];
  if (settings.collection) {
    const collection = collections.get(settings.collection);
    const result = await collection.search({ query, limit, by: 'both' });
    found.push(...result.passages.map((passage) => ({ ...passage, folder: collection.folder })));
    for (const note of result.notes) notes.add(note);
  }
  const documents = looseDocuments([...history, message].flatMap(searched));
  if (documents.length > 0) {
    const result = await collections.loose.search(documents, query, limit);
    found.push(...result.passages.map((passage) => ({ ...passage, folder: null })));
    for (const note of result.notes) notes.add(note);
  }
  let candidates = worthGiving(found.sort((a, b) => b.score - a.score));
  const fresh = searched(message).length;
  if (candidates.length === 0 && fresh > 0) {
    candidates = openings(documents.slice(-fresh));
    notes.add('No passage fits the message, so only the beginning is given.');
  }
  return { candidates, nearest: found.slice(0, LEAST_PASSAGES), notes: [...notes] };
}

/** What sending a draft would cost, with the passages that it is to be given, if it searches. */
export async function estimateWithPassages(
  dependencies: Dependencies,
  { source, firstNumber, dropped, signal }: Request,
): Promise<ChatEstimate> {
  const { settings, history } = source;
  const { prompt } = source.message;
  const costOf = (message: Draft): Promise<ChatEstimate> =>
    estimate(dependencies, { ...source, message }, signal);
  const { attachments, cost } = await fitFiles(source.message.attachments, (attachments) =>
    costOf({ prompt, attachments }),
  );
  const message = { prompt, attachments };
  const files = [...history, message].flatMap((each) => each.attachments);
  if (isBlank(message) || !(settings.collection || files.some((file) => file.searched)))
    return cost;

  const { candidates, nearest, notes } = await findCandidates(dependencies, { ...source, message });
  const earlier = new Set(history.flatMap(({ passages = [] }) => passages.map(passageKey)));
  const nothingFits = candidates.length + earlier.size === 0;
  // The test of what fits can be wrong, so the user may ask with the nearest.
  const unseen = (nothingFits ? nearest : candidates)
    .filter((passage) => !earlier.has(passageKey(passage)))
    .slice(0, MOST_PASSAGES);
  const numbered = (chosen: Candidate[]): GivenPassage[] =>
    chosen.map(({ file, page, heading, text, folder }, at) => ({
      ...{ file, page, heading, text, folder },
      number: firstNumber + at,
    }));
  const count = await affordableCount(unseen.length, cost.contextTokens, (count) =>
    costOf({ ...message, passages: numbered(unseen.slice(0, count)) }),
  );
  const passages = numbered(
    unseen.slice(0, count).filter((each) => !dropped.includes(passageKey(each))),
  );
  if (earlier.size > 0 && unseen.length === 0) {
    notes.push('No new passage fits. The model still has those given earlier.');
  }
  const warning =
    (unseen.length > 0 && count === 0 && 'This chat has no room left for a passage.') ||
    (nothingFits && 'Nothing in your documents fits this message well.');
  const searched = attachments.flatMap((file, at) => (file.searched ? [at] : []));
  const lookUp = { passages, searched, notes, warning: warning || null };
  return { ...(await costOf({ ...message, passages })), lookUp };
}
