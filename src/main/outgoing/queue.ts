/** A list that is quick to take from, however long a pipeline is. */
export class Queue<Item> {
  #front: Item[] = []
  #back: Item[] = []

  get first(): Item | undefined {
    if (this.#front.length === 0) [this.#front, this.#back] = [this.#back.reverse(), this.#front]
    return this.#front.at(-1)
  }

  push(item: Item): void {
    this.#back.push(item)
  }

  unshift(item: Item): void {
    this.#front.push(item)
  }

  shift(): Item | undefined {
    return this.first === undefined ? undefined : this.#front.pop()
  }
}
