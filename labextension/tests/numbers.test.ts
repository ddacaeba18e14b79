import { expect, test } from "vitest";
import { counted } from "../src/teach/shared";
import { stepped } from "../src/views/field";

test.each([
  ["0.1", 0.2, "0.3"],
  ["0.55", -0.05, "0.5"],
  ["999999999999998", 1, "999999999999999"],
])("%s and a step of %d is %s, with no binary noise", (text, step, next) => {
  expect(stepped(text, step, undefined)).toBe(next);
});

test("a step stops at a bound, and never goes the wrong way", () => {
  expect(stepped("0.68", 0.05, [0.4, 0.7])).toBe("0.7");
  expect(stepped("0.720", 0.05, [0.4, 0.7])).toBe("0.720");
  expect(stepped("0.3", -0.05, [0.4, 0.7])).toBe("0.3");
});

test("counts have thousands separators and plurals", () => {
  const texts = [0, 1, 12_000].map((count) => counted(count, "run"));
  expect(texts).toEqual(["0 runs", "1 run", "12,000 runs"]);
});
