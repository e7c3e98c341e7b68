import type { Page } from "@playwright/test";

/** Resolves in the first frame in which the element holds the text. An `expect` would poll too seldom. */
export function shows(page: Page, selector: string, text: string): Promise<unknown> {
  const holds = ([selector, text]: readonly [string, string]) => document.querySelector(selector)?.textContent.includes(text);
  return page.waitForFunction(holds, [selector, text] as const, { timeout: 60_000 });
}

export function median(milliseconds: number[]): string {
  return `${Math.round(milliseconds.toSorted((a, b) => a - b)[milliseconds.length >> 1]!)} ms`;
}

/** Returns what counts the processor time of the page's main thread, which other work on the machine disturbs less than the clock. */
export async function mainThread(page: Page): Promise<(action: () => Promise<unknown>) => Promise<number>> {
  const chromium = await page.context().newCDPSession(page);
  const busy = async (): Promise<number> =>
    1000 * (await chromium.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration")!.value;
  return async (action) => {
    await chromium.send("Performance.enable", { timeDomain: "threadTicks" });
    const before = await busy();
    await action();
    await frame(page);
    const used = (await busy()) - before;
    await chromium.send("Performance.disable");
    return used;
  };
}

export function frame(page: Page): Promise<unknown> {
  return page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))");
}
