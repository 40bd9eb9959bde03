import { CLOSING, Pool, POOL_SIZE, type PoolSize } from './pool.ts'
import { Run } from './run.ts'
import type { ScriptRunner } from './script.ts'

/** Starts one thread at once, so that the first script finds it warm. Idle threads keep no process alive. */
export function createScriptRunner(workerFile: string, size: PoolSize = POOL_SIZE): ScriptRunner {
  const pool = new Pool(workerFile, size)
  const runs = new Set<Run>()
  return {
    run(script) {
      const run = new Run(script, pool)
      runs.add(run)
      return run.result.finally(() => runs.delete(run))
    },
    async close() {
      const closed = pool.close()
      // Those that only wait for their last calls have no thread to lose.
      for (const run of runs) run.onLoss(CLOSING)
      await closed
    },
  }
}
