// The part of the API about files. It runs in a worker of its own, and each job has its own connection to the store.
import { appendFileSync, existsSync, rmSync } from 'node:fs'
import type { Handlers } from '../../shared/api.ts'
import { UserError } from '../../shared/errors.ts'
import type { RpcEvent } from '../../shared/rpc.ts'
import { MEGABYTE } from '../../shared/settings.ts'
import { configuredSecrets } from '../share/configured-secrets.ts'
import { exportFile, exportTo } from '../share/export.ts'
import { importFile } from '../share/import.ts'
import { snippetOf } from '../share/snippet.ts'
import { runSteps, type Steps } from '../share/steps.ts'
import { prepareTransit, transitFile } from '../share/transit.ts'
import type { Database } from '../store/database.ts'
import { Store } from '../store/store.ts'
import { FILE_MODE } from '../system/home.ts'
import { readSettings } from '../system/settings-file.ts'
import type { MethodOf } from './api-worker.ts'

const WRITE_WAIT_MS = 1500
const PROGRESS_MS = 100

export function shareHandlers(home: string, emit: (event: RpcEvent) => void) {
  const running = new Set<string>()

  async function withStore<Result>(work: (db: Database) => Result | Promise<Result>): Promise<Result> {
    const store = new Store(home, WRITE_WAIT_MS)
    try {
      return await store.use(work)
    } finally {
      store.close()
    }
  }

  function run<Result>(
    job: string,
    begin: (db: Database) => Steps<Result> | Promise<Steps<Result>>,
  ): Promise<Result> {
    let nextReport = 0
    const onStep = (done: number) => {
      if (!running.has(job)) throw new UserError('It was cancelled.')
      if (performance.now() < nextReport) return
      nextReport = performance.now() + PROGRESS_MS
      emit({ event: 'shareProgress', data: { job, done } })
    }
    running.add(job)
    return withStore(async (db) => runSteps(await begin(db), onStep)).finally(() => running.delete(job))
  }

  const handlers: Handlers<MethodOf<'share'>> = {
    'share.preview': ({ job, ...options }) =>
      run(job, async (db) =>
        exportTo(db, { ...options, secrets: await configuredSecrets(db, home) }, () => {}),
      ),
    'share.export'({ job, file, ...options }) {
      if (file === undefined) prepareTransit(home)
      return run(job, async (db) =>
        exportFile(
          db,
          { ...options, secrets: await configuredSecrets(db, home) },
          file ?? transitFile(home, job),
        ),
      )
    },
    'share.upload'({ job, base64 }) {
      const file = transitFile(home, job)
      if (!existsSync(file)) prepareTransit(home)
      appendFileSync(file, Buffer.from(base64, 'base64'), { mode: FILE_MODE })
      return null
    },
    'share.import'({ job, name }) {
      const file = transitFile(home, job)
      const largestBytes = readSettings(home).settings.retentionMegabytes * MEGABYTE
      return run(job, (db) => importFile(db, file, { name, largestBytes })).finally(() =>
        rmSync(file, { force: true }),
      )
    },
    'share.cancel'({ job }) {
      if (!running.delete(job)) rmSync(transitFile(home, job), { force: true })
      return null
    },
    'share.snippet': ({ call, kind, reveal }) =>
      withStore(async (db) => snippetOf(db, call, kind, reveal, await configuredSecrets(db, home))),
  }
  return { handlers, cancelAll: () => running.clear() }
}
