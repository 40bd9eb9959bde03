import { rpc } from '../api/connection.ts'

export const newJob = (): string => crypto.randomUUID().replaceAll('-', '')

export function cancelJob(job: string): void {
  // Without a connection there is nothing left to cancel.
  rpc.call('share.cancel', { job }).catch(() => {})
}

/** Waits for a job's work, and passes on how far it has come. */
export function following<Result>(job: string, work: Promise<Result>, onProgress: (done: number) => void) {
  const stop = rpc.listen((message) => {
    if (message.event === 'shareProgress' && message.data.job === job) onProgress(message.data.done)
  })
  return work.finally(stop)
}
