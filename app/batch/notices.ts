import prettyMs from 'pretty-ms';
import { describeCounts } from '../protocol/batch';
import type { Notice } from '../protocol/system';
import type { StoredJob } from './storage/jobs';

export function endNotice(job: StoredJob): Notice {
  const route = { screen: 'jobs', id: job.id } as const;
  if (job.finishedAt === null) {
    return { title: `${job.name}: the first results are in`, body: describeCounts(job), route };
  }
  const took = prettyMs(job.finishedAt - job.createdAt, { unitCount: 2, secondsDecimalDigits: 0 });
  return { title: `${job.name} is done`, body: `${describeCounts(job)}, in ${took}`, route };
}

export function retryNotice(job: StoredJob): Notice {
  const route = { screen: 'jobs', id: job.id } as const;
  return { title: `${job.name}: the retry is over`, body: describeCounts(job), route };
}

export function faultNotice({ id, name }: StoredJob, message: string): Notice {
  return { title: `${name} is held up`, body: message, route: { screen: 'jobs', id } };
}
