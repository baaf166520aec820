// Handing events to the application: one at a time, in order.

export type Handler = (data: unknown) => void | Promise<void>;

export class Dispatcher {
  readonly #subscriptions = new Set<{ event: string; handler: Handler }>();
  #queue = Promise.resolve();

  subscribe(event: string, handler: Handler): () => void {
    const subscription = { event, handler };
    this.#subscriptions.add(subscription);
    return () => this.#subscriptions.delete(subscription);
  }

  /** Resolves once the handlers have had every event so far. */
  drain(): Promise<void> {
    return this.#queue;
  }

  /** `retired` is checked before each handler: the identity may change while any of them runs. */
  emit(event: string, data: object, retired: AbortSignal): void {
    console.debug(`[DEBUG] queueing ${event}`);
    this.#queue = this.#queue.then(async () => {
      for (const subscription of [...this.#subscriptions]) {
        if (subscription.event !== event || retired.aborted || !this.#subscriptions.has(subscription))
          continue;
        try {
          await subscription.handler(structuredClone(data));
        } catch (error) {
          console.warn(`a handler of ${event} failed: ${error}`);
        }
      }
    });
  }
}
