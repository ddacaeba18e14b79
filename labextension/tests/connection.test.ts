import { expect, onTestFinished, test, vi } from "vitest";
import { Kernel } from "./kernel";

test("a drag sends its first and its latest position, and loses no other input's edit", async () => {
  const kernel = new Kernel();
  const { connection } = kernel.store;
  const edits = ["1", "2", "3"].map((text) => connection.edit("hours", text, "drag"));
  edits.push(connection.edit("rate", "60", null));
  expect(kernel.requests).toHaveLength(1);
  const sent = [await kernel.reply(), await kernel.reply(), await kernel.reply()];
  await Promise.all(edits);
  expect(sent.map(({ args }) => args)).toEqual([
    { name: "hours", text: "1", gesture: "drag" },
    { name: "hours", text: "3", gesture: "drag" },
    { name: "rate", text: "60", gesture: null },
  ]);
  expect(connection.editing).toBe(false);
});

test("a change of branch waits for the edits before it, even a refused one", async () => {
  const kernel = new Kernel();
  const { connection } = kernel.store;
  const refusal = connection.edit("hours", "-1", null).catch((error: Error) => error.message);
  connection.edit("rate", "60", null);
  connection.request("switch", { branch: "rush" });
  const sent = [await kernel.reply({ error: "No." }), await kernel.reply(), await kernel.reply()];
  expect(sent.map(({ op }) => op)).toEqual(["edit", "edit", "switch"]);
  expect(await refusal).toBe("No.");
});

test("the connection is slow only while a reply is overdue", () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const { connection } = new Kernel().store;
  connection.send("history", {});
  expect(connection.slow.value).toBe(false);
  vi.runAllTimers();
  expect(connection.slow.value).toBe(true);
  connection.settle({ type: "reply", id: 1 });
  vi.runAllTimers();
  expect(connection.slow.value).toBe(false);
});
