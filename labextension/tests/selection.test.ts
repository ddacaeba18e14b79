import { expect, test } from "vitest";
import { areaOf, clipboardText, destination, reachOf } from "../src/grid/selection";

const area = areaOf({ row: 5, column: 3 }, { row: 2, column: 1 });

test("an area is the same whichever corner it began in", () => {
  expect(area).toEqual({ top: 2, left: 1, bottom: 5, right: 3 });
});

test.each([
  [{ key: "ArrowLeft" }, { row: 10, column: 1 }],
  [{ key: "PageUp" }, { row: 2, column: 2 }],
  [{ key: "Home" }, { row: 10, column: -Infinity }],
  [
    { key: "ArrowDown", metaKey: true },
    { row: Infinity, column: 2 },
  ],
  [
    { key: "End", ctrlKey: true },
    { row: Infinity, column: Infinity },
  ],
  [{ key: "a" }, null],
])("%o moves the cursor as in a spreadsheet", (event, cell) => {
  expect(destination(event as KeyboardEvent, { row: 10, column: 2 }, 8)).toEqual(cell);
});

test.each([
  ["=SUM(A1)", false, "'=SUM(A1)"],
  ["-5", false, "'-5"],
  ["-5", true, "-5"],
  ['a "b"\tc', false, '"a ""b""\tc"'],
])("%j (numeric: %s) is copied as %j", (text, numeric, copied) => {
  expect(clipboardText(text, numeric)).toBe(copied);
});

test.each([
  ["7\r\n", 5, 3],
  ['"one\tcell\nof ""two"" lines"', 5, 3],
  ["a\tb", 2, 2],
  ["a\r\nb\tc\td\te\r\n", 3, 4],
])("pasting %j reaches row %i and column %i", (text, bottom, right) => {
  expect(reachOf(text, area)).toEqual({ top: 2, left: 1, bottom, right });
});
