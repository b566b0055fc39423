// What is asked of a pinned data folder: once of the release that wrote it, and then in every test.
// `call` makes one of the protocol's calls, and `url` is the API's.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/** Where the folder and its drives were when they were written. */
export const WRITTEN_AT = '/tmp/tributary-pinned';

export const said = (prompt, attachments = []) => ({ prompt, attachments });

export async function answered(call, conversation) {
  for (;;) {
    const thread = await call('chat.open', { conversation });
    if (!thread.conversation.busy) return thread.turns.at(-1);
    await sleep(20);
  }
}

async function resultsOf(call, { id: job, requests }) {
  const positions = [...Array(requests).keys()];
  return Promise.all(positions.map((position) => call('batch.detail', { job, position })));
}

/** All that a user can see of what is stored. */
export async function look(call, url) {
  const get = (path) => fetch(`${url}/${path}`).then((response) => response.text());
  const { theme, idleUnloadMinutes, savedStateBytes } = await call('system.settings');
  const hits = await call('chat.search', { query: '' });
  const jobs = await call('batch.list');
  const batches = JSON.parse(await get('batches')).data;
  // Other jobs' result files are written when they are first listed.
  const uploaded = Object.values(batches.find((batch) => batch.input_file_id));
  const files = JSON.parse(await get('files')).data.filter(({ id }) => uploaded.includes(id));
  return {
    settings: { theme, idleUnloadMinutes, savedStateBytes },
    server: await call('api.status'),
    models: (await call('models.list', {})).map(({ name, status, available, revision }) => {
      return { name, status, available, revision };
    }),
    chats: await Promise.all(
      hits.map(({ conversation }) => call('chat.open', { conversation: conversation.id })),
    ),
    found: (await call('chat.search', { query: 'delta' })).map(({ match }) => match),
    jobs,
    results: await Promise.all(jobs.map((job) => resultsOf(call, job))),
    batches,
    files,
    contents: await Promise.all(files.map(({ id }) => get(`files/${id}/content`))),
  };
}

/** Finishes what was left unfinished, asks each chat one more thing, and gives the texts. */
export async function goOn(call, root) {
  const textOf = ({ status, tokens, reasoning, answer }) => ({ status, tokens, reasoning, answer });
  const turns = [];
  for (const { conversation: chat } of await call('chat.search', { query: '' })) {
    const last = await answered(call, chat.id);
    if (last.status === 'stopped') await call('chat.continue', { turn: last.id });
    turns.push(textOf(await answered(call, chat.id)));
    await call('chat.send', { conversation: chat.id, message: said('And then?') });
    turns.push(textOf(await answered(call, chat.id)));
  }
  const { id: job } = (await call('batch.list')).find(({ state }) => state === 'paused');
  await call('batch.resume', { job });
  const { state } = await call('batch.follow', { job });
  const lines = readFileSync(join(root, 'paused.jsonl'), 'utf8').trimEnd().split('\n');
  const replies = lines.map((line) => {
    const { custom_id: id, response } = JSON.parse(line);
    return [id, response.body.choices[0].message];
  });
  return { turns, state, lines: lines.length, replies: Object.fromEntries(replies) };
}
