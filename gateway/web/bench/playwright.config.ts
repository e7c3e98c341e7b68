import { defineConfig } from "@playwright/test";
import tests from "../playwright.config";

// These print timings, and assert none: `npx playwright test -c bench`.
export default defineConfig({ ...tests, testDir: ".", testMatch: "*.bench.ts", outputDir: "../test-results", timeout: 300_000 });
