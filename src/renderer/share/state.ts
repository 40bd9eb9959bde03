import { create } from 'zustand'
import { messageOf } from '../../shared/errors.ts'
import { UPLOAD_BYTES, type ImportReport } from '../../shared/share.ts'
import { readBlob } from '../components/read-blob.ts'
import { rpc } from '../api/connection.ts'
import { showSession } from '../traffic/jumps.ts'
import { cancelJob, following, newJob } from './jobs.ts'

/** The share of an import's time that goes to handing the file over. */
const UPLOADING = 0.3

export interface Import {
  job: string
  name: string
  done: number
  report?: ImportReport
  error?: string
}

export const useShare = create<{
  /** A session's id. */
  exporting: string | null
  imports: Import[]
}>(() => ({ exporting: null, imports: [] }))

export const isUnderWay = ({ report, error }: Import): boolean => !report && error === undefined
const isWanted = (job: string) => useShare.getState().imports.some((each) => each.job === job)

const change = (job: string, news: Partial<Import>) =>
  useShare.setState(({ imports }) => ({
    imports: imports.map((each) => (each.job === job ? { ...each, ...news } : each)),
  }))

const base64Of = async (piece: Blob) => (await readBlob(piece, 'readAsDataURL')).split(',')[1] ?? ''

/** A piece at a time, so that the page never holds the file. */
async function send(job: string, file: File): Promise<void> {
  for (let at = 0; at === 0 || at < file.size; at += UPLOAD_BYTES) {
    await rpc.call('share.upload', { job, base64: await base64Of(file.slice(at, at + UPLOAD_BYTES)) })
    if (!isWanted(job)) return cancelJob(job)
    change(job, { done: (at / (file.size || 1)) * UPLOADING })
  }
  const report = await following(job, rpc.call('share.import', { job, name: file.name }), (done) =>
    change(job, { done: UPLOADING + done * (1 - UPLOADING) }),
  )
  change(job, { report })
  showSession(report.session)
}

/** One after another, so that two copies of a recording can be told for what they are. */
let queue = Promise.resolve()

export function importFiles(files: Iterable<File>): void {
  for (const file of files) {
    const job = newJob()
    useShare.setState(({ imports }) => ({ imports: [...imports, { job, name: file.name, done: 0 }] }))
    queue = queue
      .then(() => send(job, file))
      .catch((error: unknown) => {
        cancelJob(job)
        change(job, { error: messageOf(error) })
      })
  }
}

/** Cancels those that are under way. */
export function closeImports(): void {
  for (const { job } of useShare.getState().imports.filter(isUnderWay)) cancelJob(job)
  useShare.setState({ imports: [] })
}
