import { TaskThread } from '../base/task-thread';
import type * as Index from './collection-index.worker';
import type * as Reader from './collection-reader.worker';

export type IndexThread = TaskThread<typeof Index>;

/**
 * Several threads, so that a search waits for no update, nor one collection's index for another's
 * slow file. Only the reader's tasks are ever stopped: the others have an index open.
 */
export const reader = new TaskThread<typeof Reader>('collection-reader', { idleSeconds: 5 });
export const writer: IndexThread = new TaskThread('collection-index', { idleSeconds: 30 });
export const searcher: IndexThread = new TaskThread('collection-index', { idleSeconds: 600 });
/** Has the index of a chat's long files, which goes with the thread. */
export const holder: IndexThread = new TaskThread('collection-index', { idleSeconds: 600 });
