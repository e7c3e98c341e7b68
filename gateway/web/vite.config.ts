import react from "@vitejs/plugin-react";
import { defineConfig } from "vitest/config";

const server = process.env.HEADRACE_URL ?? "http://127.0.0.1:8080";

export default defineConfig({
  plugins: [react()],
  // The content security policy allows no data: URL for fonts or scripts.
  build: { assetsInlineLimit: 0, modulePreload: { polyfill: false }, license: { fileName: "assets/licenses.txt" } },
  server: { host: "127.0.0.1", proxy: { "/v1": server } },
  test: { include: ["src/**/*.test.ts", "src/**/*.test.tsx"], testTimeout: 120_000 },
});
