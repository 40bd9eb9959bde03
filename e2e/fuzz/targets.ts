// Every parser that Sluice has of its own. To add one, give it:
//   samples   valid inputs, each a text or a list of parts (see damage.ts)
//   read      takes the parts, and gives the words of any refusal. Whatever it throws is a fault.
//   isBinary  it is damaged mostly by the byte, and not by the value
//   isSlow    a run takes milliseconds, so the tests make fewer
import { FILE_TARGETS } from './file-targets.ts'
import { checkWords } from './input.ts'
import { OUTGOING_TARGETS } from './outgoing-targets.ts'
import { STORE_TARGETS } from './store-targets.ts'
import { TRAFFIC_TARGETS } from './traffic-targets.ts'

export const TARGETS = { ...TRAFFIC_TARGETS, ...FILE_TARGETS, ...STORE_TARGETS, ...OUTGOING_TARGETS }

/** `place` is a scratch `home` and the `store` in it. */
export async function wordsFor(name, parts, place) {
  const words = [(await TARGETS[name].read(parts, place)) ?? []].flat()
  checkWords(words)
  return words
}
