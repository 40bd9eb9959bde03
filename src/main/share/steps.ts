import { setImmediate as nextTurn } from 'node:timers/promises'

/** Long work in short steps. After each it says how far it has come, from 0 to 1. */
export type Steps<Result> = Generator<number, Result>

/** If `onStep` throws, the work is given the error and cleans up after itself. */
export async function runSteps<Result>(
  steps: Steps<Result>,
  onStep?: (done: number) => void,
): Promise<Result> {
  for (let step = steps.next(); ;) {
    if (step.done) return step.value
    await nextTurn()
    try {
      onStep?.(step.value)
    } catch (error) {
      step = steps.throw(error)
      continue
    }
    step = steps.next()
  }
}
