// Nothing here comes from download/, so that a wrong address there fails a test and can't skip it.
const QUESTION = 'HuggingFaceTB/SmolLM2-135M-Instruct/resolve/main/config.json';

/** Why tests that download must skip, or undefined if the Hub answers. */
export async function whyNoHub(): Promise<string | undefined> {
  const address =
    `${process.env.HF_ENDPOINT || 'https://huggingface.co'}/`.replace(/\/+$/, '/') + QUESTION;
  try {
    const response = await fetch(address, { signal: AbortSignal.timeout(30_000) });
    await response.body?.cancel();
    return response.ok
      ? undefined
      : `needs the Hub, but ${address} answers HTTP ${response.status}`;
  } catch (error) {
    return `needs the Hub, but ${address} is out of reach: ${error.cause ?? error}`;
  }
}
