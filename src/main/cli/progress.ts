import { UserError } from '../../shared/errors.ts'
import { runSteps, type Steps } from '../share/steps.ts'
import { tell } from './output.ts'

const REPORT_MS = 2000
const SIGNALS = ['SIGINT', 'SIGTERM'] as const

/** Says on stderr how far long work has come. When interrupted, the work cleans up after itself. */
export async function withProgress<Result>(doing: string, steps: Steps<Result>): Promise<Result> {
  let nextReport = performance.now() + REPORT_MS
  let isStopped = false
  const stop = () => (isStopped = true)
  for (const signal of SIGNALS) process.once(signal, stop)
  try {
    return await runSteps(steps, (done) => {
      if (isStopped) throw new UserError(`Stopped ${doing}.`)
      if (performance.now() < nextReport) return
      nextReport = performance.now() + REPORT_MS
      tell(`${doing}: ${Math.floor(done * 100)}%`)
    })
  } finally {
    for (const signal of SIGNALS) process.off(signal, stop)
  }
}
