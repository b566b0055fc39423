import { fromMarkdown } from 'mdast-util-from-markdown';
import { toMarkdown } from 'mdast-util-to-markdown';
import type { AnswerForm } from '../../protocol/answer-form';
import { describeCounts } from '../../protocol/batch';
import { describeNumerics } from '../../protocol/gpu';
import { outcomeOf } from '../result';
import type { StoredJob } from '../storage/jobs';
import type { StoredRequest } from '../storage/requests';

type Node = Parameters<typeof toMarkdown>[0];

const MAX_NESTING = 50;

export function reportHeader(job: StoredJob, skipped: string[]): string {
  const blocks = [heading(1, job.name), paragraph(`${describeCounts(job)}. Model: ${job.model}.`)];
  if (skipped.length > 0) blocks.push(paragraph('Skipped:'), bulletList(skipped));
  return blocks.join('\n');
}

export function reportSection(request: StoredRequest, form: AnswerForm | null): string {
  const { answer, error, finishReason, probability } = outcomeOf(request);
  const blocks = [
    heading(2, request.customId),
    paragraph(request.origin + provenance(request)),
    error ? paragraph(`Failed: ${error}`) : answerBlock(answer, form),
    probability === null ? '' : paragraph(`Probability: ${probability.toFixed(3)}`),
    finishReason === 'length' ? '*The answer stopped at its token limit.*\n' : '',
  ];
  return `\n${blocks.filter(Boolean).join('\n')}`;
}

function answerBlock(answer: string, form: AnswerForm | null): string {
  if (!form) return inertMarkdown(answer);
  return form.kind === 'labels'
    ? paragraph(answer)
    : toMarkdown({ type: 'code', lang: 'json', value: answer });
}

export function bulletList(lines: string[]): string {
  return lines.map((line) => `- ${paragraph(line.replace(/\s+/g, ' '))}`).join('');
}

export function heading(depth: 1 | 2, value: string): string {
  return toMarkdown({ type: 'heading', depth, children: [{ type: 'text', value }] });
}

export function paragraph(value: string): string {
  return toMarkdown({ type: 'paragraph', children: [{ type: 'text', value }] });
}

/** Keeps an answer's formatting, but it cannot run script, load an image or reach past its section. */
function inertMarkdown(answer: string): string {
  const defuse = (node: Node, nesting: number): Node => {
    const active = /^(html|image|definition|imageReference|linkReference)$/.test(node.type);
    if (active || nesting > MAX_NESTING || (node.type === 'link' && !/^https?:/i.test(node.url))) {
      const { start, end } = node.position!;
      return { type: 'text', value: answer.slice(start.offset, end.offset) };
    }
    if (!('children' in node)) return node;
    const holdsBlocks = /^(root|blockquote|listItem)$/.test(node.type);
    const children = node.children
      .map((child) => defuse(child, nesting + 1))
      .map((child) =>
        holdsBlocks && child.type === 'text' ? { type: 'paragraph', children: [child] } : child,
      );
    const demoted = node.type === 'heading' && { depth: Math.min(node.depth + 2, 6) };
    return { ...node, ...demoted, children } as Node;
  };
  return toMarkdown(defuse(fromMarkdown(answer), 0), { bullet: '-' });
}

function provenance({ device, trunk }: StoredRequest): string {
  if (device === 'cluster') return ' (answered on a cluster)';
  return device && trunk ? ` (${describeNumerics({ device, trunk })})` : '';
}
