import { z } from 'zod';
import { machineFigures, type GpuMeasurements, type GpuStatus } from '../protocol/gpu';

/** What `check-gpu` prints: its first lines, then sections of names and numbers. */
export function judgeReport(report: string, tolerance: number, threads?: number): GpuStatus {
  const [comparison = '', measured] = report.trimEnd().split('\n\n');
  const [name = '', workingSet, ...steps] = comparison.split('\n');
  const wrong = steps.map(splitLine).find(([, error]) => !(error <= tolerance));
  if (wrong) {
    const [step, error] = wrong;
    const reason = `${name} gave a wrong result in its test (${step}: relative error ${error}).`;
    return { state: 'failed', reason };
  }
  const status = { state: 'ready', name, workingSetBytes: Number(workingSet) } as const;
  return measured && threads ? { ...status, measured: readMeasured(measured, threads) } : status;
}

function splitLine(line: string): [string, number] {
  const [name = '', value] = line.split('\t');
  return [name, Number(value)];
}

function readMeasured(section: string, threads: number): GpuMeasurements {
  const lines = section.split('\n').map(splitLine);
  const under = (prefix: string): Record<string, number> =>
    Object.fromEntries(
      lines
        .filter(([name]) => name.startsWith(prefix))
        .map(([name, value]) => [name.slice(prefix.length), value]),
    );
  const limits = z.object({ sharesMemory: z.number(), largestBufferBytes: z.number() });
  const { sharesMemory, largestBufferBytes } = limits.parse(under(''));
  return {
    sharesMemory: sharesMemory === 1,
    largestBufferBytes,
    threads,
    speeds: { gpu: machineFigures.parse(under('gpu.')), cpu: machineFigures.parse(under('cpu.')) },
  };
}
