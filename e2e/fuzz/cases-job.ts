// Gives each case to its target, and reports on each: `{ name, ms, fault? }`.
import { CASES, hugeCases } from './cases.ts'
import { partsOf } from './damage.ts'
import { processorMs } from './input.ts'
import { wordsFor } from './targets.ts'

export default async function tryCases({ withHuge }, place, tell) {
  for (const cases of [CASES, withHuge ? hugeCases() : []])
    for (const [target, input, wanted] of cases) {
      const [name, parts] = [[target, wanted].join(', expecting '), partsOf(input)]
      tell(`reading ${name}`)
      const start = processorMs()
      const words = await wordsFor(target, parts, place).then((all) => all.join('\n'))
      const fault = wanted.test(words) ? undefined : `${name}, said: ${words.slice(0, 500)}`
      tell({ name, ms: processorMs() - start, fault })
    }
}
