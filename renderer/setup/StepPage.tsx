import { Box, Button, Flex, Heading, Text } from '@radix-ui/themes';
import { Check } from 'lucide-react';
import { useEffect, useRef, type ReactElement, type ReactNode } from 'react';
import { Page } from '../shared/Page';
import { STEPS, turnPage, useWizard } from './wizard';

interface StepPageProps {
  title: string;
  description: string;
  footer: ReactNode;
  children: ReactNode;
}

function StepList(): ReactElement {
  const current = useWizard(({ step }) => STEPS.indexOf(step!));
  return (
    <ol className="setup-steps" aria-label="Steps">
      {STEPS.map((step, index) => (
        <li
          key={step}
          aria-current={index === current ? 'step' : undefined}
          data-done={index < current}
        >
          <span aria-hidden>
            {index < current ? <Check size={12} strokeWidth={3} /> : index + 1}
          </span>
          {step}
        </li>
      ))}
    </ol>
  );
}

export function StepPage({ title, description, footer, children }: StepPageProps): ReactElement {
  const heading = useRef<HTMLHeadingElement>(null);
  // The button that led here is gone, so the keyboard's focus needs a new place.
  useEffect(() => heading.current?.focus(), []);
  return (
    <Page title="Add a model" width="fill" actions={<StepList />}>
      <Box flexGrow="1" minHeight="0" overflowY="auto">
        <Flex direction="column" gap="3" p="5" mx="auto" maxWidth="820px">
          <Box mb="1">
            <Heading as="h2" size="6" mb="1" ref={heading} tabIndex={-1} style={{ outline: 0 }}>
              {title}
            </Heading>
            <Text as="p" size="2" color="gray">
              {description}
            </Text>
          </Box>
          {children}
        </Flex>
      </Box>
      <div className="setup-footer">{footer}</div>
    </Page>
  );
}

export function BackButton(): ReactElement {
  return (
    <Button variant="soft" color="gray" onClick={() => turnPage(-1)}>
      Back
    </Button>
  );
}

export function StepButtons({ ready }: { ready: boolean }): ReactElement {
  return (
    <>
      <BackButton />
      <Button disabled={!ready} onClick={() => turnPage(1)}>
        Continue
      </Button>
    </>
  );
}
