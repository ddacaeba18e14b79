/** The script of an exported page. */
import { mount } from "../panel";
import { replay } from "./replay";

/** The bytes that an element holds, gzipped and in base 64, where no text can close its tag. */
function unpack(id: string): Response {
  const packed = Uint8Array.from(atob(document.getElementById(id)?.textContent ?? ""), (letter) =>
    letter.charCodeAt(0),
  );
  return new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip")));
}

const transport = replay(await unpack("recording").json());
const element = document.querySelector("main") as HTMLElement;
element.replaceChildren();
mount(element, { transport, layoutSource: () => unpack("layout").blob(), readOnly: true });
