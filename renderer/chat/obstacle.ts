import type { ModelInfo } from '../../app/protocol/models';

/** What a message to this model has to wait for, if anything. */
export function modelObstacle({ name, status, available, drives }: ModelInfo): string | null {
  if (status === 'installing') return `Waiting for ${name} to finish installing`;
  if (available) return null;
  const folders = drives.filter(({ present }) => !present).map(({ folder }) => folder);
  return `Waiting for the ${folders.length > 1 ? 'drives' : 'drive'} ${new Intl.ListFormat('en').format(folders)}`;
}
