// Puts the most awkward values in each place of each JSON sample, which chance would take long to do.
// Reports on each target: `{ name, swept, fault? }`.
import { membersOf, tryParse } from '../../src/shared/json-text.ts'
import { AWKWARD_VALUES, partsOf } from './damage.ts'
import { TARGETS, wordsFor } from './targets.ts'

const placesIn = (text, start = 0) =>
  membersOf(text, start).flatMap((span) => [span, ...placesIn(text, span.start)])

function* variantsOf(sample) {
  const parts = [sample].flat()
  for (const [index, part] of parts.entries()) {
    const text = String(part.bytes ?? part)
    for (const { start, end } of tryParse(text) === undefined ? [] : placesIn(text))
      for (const value of AWKWARD_VALUES) {
        const bytes = Buffer.from(text.slice(0, start) + value + text.slice(end))
        const words = `${value.slice(0, 20)} after ${text.slice(Math.max(0, start - 80), start)}`
        yield { words, parts: partsOf(parts.with(index, { side: part.side, frame: part.frame, bytes })) }
      }
  }
}

export default async function sweep({ only = '' }, place, tell) {
  for (const [name, { samples }] of Object.entries(TARGETS)) {
    const [faults, variants] = [[], new RegExp(only).test(name) ? samples.map(variantsOf) : []]
    let swept = 0
    for (const { words, parts } of variants.values().flatMap((each) => each)) {
      tell(`reading ${name} with ${words}`)
      swept++
      await wordsFor(name, parts, place).catch((error) =>
        faults.push(`${name} with ${words}: ${error.stack}`),
      )
    }
    tell({ name, swept, fault: faults.join('\n') || undefined })
  }
}
