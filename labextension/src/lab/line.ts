import type { ISessionContext } from "@jupyterlab/apputils";
import { type Kernel, KernelMessage } from "@jupyterlab/services";
import { unique } from "../unique";
import type { News, Order } from "./protocol";

/** The id and the target of the kernel's comm. */
const COMM = "reactifact_nb.sidebar";

/** The statuses after which a kernel has nothing of what it had. */
export const ENDINGS = ["restarting", "autorestarting", "terminating", "dead"];

type Listener = (news: News, buffers: unknown[]) => void;

/**
 * A notebook's line to whichever kernel it has.
 *
 * Neither side opens a comm, since that logs an error wherever the other side is missing. The
 * kernel keeps one under a known id, and it is found by asking or when it announces itself. So no
 * code is run, and kernels that never import the package notice nothing.
 */
export class Line {
  private readonly client = unique();
  private readonly listeners = new Set<Listener>();
  /** The kernel, once it is known to have the comm. */
  private kernel: Kernel.IKernelConnection | null = null;

  constructor(
    private readonly session: ISessionContext,
    private readonly onLost: () => void,
  ) {
    session.iopubMessage.connect(this.receive, this);
    session.statusChanged.connect(this.onStatus, this);
    session.kernelChanged.connect(this.reconnect, this);
    session.connectionStatusChanged.connect(this.reconnect, this);
    session.disposed.connect(this.dispose, this);
    addEventListener("pagehide", this.leave);
    this.find();
  }

  send(order: Order): void {
    const { kernel } = this;
    if (!kernel || kernel.isDisposed || kernel.status === "dead") return;
    const message = KernelMessage.createMessage<KernelMessage.ICommMsgMsg<"shell">>({
      msgType: "comm_msg",
      channel: "shell",
      session: kernel.clientId,
      content: { comm_id: COMM, data: { client: this.client, ...order } as never },
    });
    kernel.sendShellMessage(message);
  }

  listen(listener: Listener): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  private readonly leave = (): void => {
    this.send({ op: "leave" });
    this.lose();
  };

  /** The notebook is closing. Its session drops our other connections by itself. */
  private dispose(): void {
    this.leave();
    removeEventListener("pagehide", this.leave);
  }

  private onStatus(_: unknown, status: KernelMessage.Status): void {
    if (ENDINGS.includes(status)) this.lose();
  }

  /** Messages may have been missed, so nothing on show can be trusted. */
  private reconnect(): void {
    this.lose();
    this.find();
  }

  private lose(): void {
    this.kernel = null;
    this.onLost();
  }

  private async find(): Promise<void> {
    const kernel = this.session.session?.kernel;
    if (kernel?.connectionStatus !== "connected") return;
    // It is cancelled if the kernel restarts first, and then asked again.
    const reply = await kernel.requestCommInfo({ target_name: COMM }).catch(() => null);
    if (reply?.content.status === "ok" && COMM in reply.content.comms) this.join();
  }

  private join(): void {
    if (this.kernel) return;
    this.kernel = this.session.session?.kernel ?? null;
    this.send({ op: "join" });
    this.tell({ type: "joined" }, []);
  }

  private receive(_: unknown, message: KernelMessage.IMessage): void {
    if (!KernelMessage.isCommMsgMsg(message) || message.content.comm_id !== COMM) return;
    const news = message.content.data as unknown as News & { client?: string };
    if (news.type === "announce") this.join();
    if (news.client !== this.client || !this.kernel) return;
    if (news.type === "dropped") this.lose();
    else this.tell(news, message.buffers ?? []);
  }

  private tell(news: News, buffers: unknown[]): void {
    for (const listener of [...this.listeners]) listener(news, buffers);
  }
}
