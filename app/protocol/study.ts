import { z } from 'zod';
import type { JobPreview, JobSummary } from './batch';
import { named } from './collections';
import { call } from './contract';

const study = named.extend({ model: z.string().min(1) });

export const studyCalls = {
  /** Of the job for a collection's new and changed documents. Null if there are none. */
  'study.preview': call(study).returns<JobPreview | null>(),
  /** Makes that job. If an earlier one is unfinished, it goes on instead. */
  'study.start': call(study).returns<JobSummary | null>(),
  /** The collection's latest job. Resolves once its answers so far are in the catalogue. */
  'study.job': call(named).returns<JobSummary | null>(),
};
