import { expect, test } from "vitest";
import { reveal } from "./reveal";

test.for(["202E", "2066", "200B", "200D", "00AD", "00A0", "FEFF", "E0041", "FE01", "3164", "2800", "2028", "001B", "000D", "0000"])(
  "U+%s is shown as its code point",
  (code) => expect(reveal(`a${String.fromCodePoint(parseInt(code, 16))}b`)).toEqual(["a", `⟨U+${code}⟩`, "b"]),
);

test("ordinary text in any script is left alone", () => {
  const text = "Zoë\tשלום 你好 हिन्दी Tiếng ❤️ 👩‍👩‍👧\r\nnext 12";
  expect(reveal(text)).toEqual([text]);
});

test("what is smuggled behind an emoji is shown", () => {
  expect(reveal("🏴\u{E0068}\u{E0069}\u{E007F}")).toEqual(["🏴", "⟨U+E0068⟩⟨U+E0069⟩⟨U+E007F⟩", ""]);
});
