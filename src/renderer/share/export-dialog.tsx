import { useEffect, useRef, useState } from 'react'
import { messageOf } from '../../shared/errors.ts'
import { formatBytes, formatDate, plural } from '../../shared/format.ts'
import type { SessionRow } from '../../shared/model.ts'
import { maskSecrets } from '../../shared/secrets.ts'
import { EXPORT_FORMATS, EXTENSIONS } from '../../shared/share.ts'
import type { ExportFormat, ExportOptions, ExportReport } from '../../shared/share.ts'
import { rpc } from '../api/connection.ts'
import { Banner } from '../components/banner.tsx'
import { Modal, ModalButtons } from '../components/modal.tsx'
import { Refusal } from '../components/refusal.tsx'
import { Segmented } from '../components/segmented.tsx'
import { Switch } from '../components/switch.tsx'
import { useRequest } from '../components/use-request.ts'
import { sessionTitle } from '../state/sessions.ts'
import { showToast } from '../state/toast.ts'
import { useView } from '../traffic/view.ts'
import { cancelJob, following, newJob } from './jobs.ts'
import { useShare } from './state.ts'

const FORMATS: Record<ExportFormat, { label: string; about: string }> = {
  sluice: { label: 'Sluice', about: 'The whole recording, for another Sluice to open, replay or compare.' },
  har: { label: 'HAR', about: "Requests and answers, for a browser's network panel and other HTTP tools." },
  otlp: { label: 'OTLP', about: 'A span for each call, for Jaeger and other OpenTelemetry tools.' },
  trace: { label: 'Trace', about: 'A JSON line for each request and each response, for scripts.' },
}

const close = () => useShare.setState({ exporting: null })

function fileNameOf(session: SessionRow, format: ExportFormat): string {
  const title = maskSecrets(sessionTitle(session), '').replaceAll(/[^\p{L}\p{N}]+/gu, '-')
  return `${title.slice(0, 60).replaceAll(/^-|-$/g, '') || 'session'}-${formatDate(session.startedAt)}.${EXTENSIONS[format]}`
}

function Removals({ report: { removed, removals } }: { report: ExportReport }) {
  if (removed === 0)
    return <p className="soft">No likely secret was found. One with no known name or shape may remain.</p>
  const unlisted = removals.reduce((left, { count }) => left - count, removed)
  return (
    <>
      <p className="strong">{plural(removed, 'value')} will be removed</p>
      <div className="card removals" tabIndex={0} role="group" aria-label="What will be removed">
        <table>
          <thead>
            <tr className="caption">
              <th>Kind</th>
              <th>Where</th>
              <th>Times</th>
            </tr>
          </thead>
          <tbody>
            {removals.map(({ kind, where, count }, index) => (
              <tr key={index}>
                <td>{kind}</td>
                <td className="soft">{where}</td>
                <td>{count}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <p className="soft small">
        {unlisted > 0 && `${unlisted} more are in other places. `}A secret with no known name or shape may
        remain.
      </p>
    </>
  )
}

function usePreview({ session, format, reveal, filter }: ExportOptions) {
  const key = JSON.stringify([format, reveal, filter])
  const [preview, setPreview] = useState<{
    key?: string
    done?: number
    report?: ExportReport
    error?: string
  }>({})
  useEffect(() => {
    const job = newJob()
    let isWanted = true
    const show = (news: typeof preview) => isWanted && setPreview({ key, ...news })
    following(job, rpc.call('share.preview', { job, session, format, reveal, filter }), (done) =>
      show({ done }),
    ).then(
      (report) => show({ report }),
      (error: unknown) => show({ error: messageOf(error) }),
    )
    return () => {
      isWanted = false
      cancelJob(job)
    }
  }, [key, session, format, reveal, filter])
  return preview.key === key ? preview : {}
}

export function ExportDialog({ session }: { session: SessionRow }) {
  const tableFilter = useView(({ query }) => query.filter)
  const [format, setFormat] = useState<ExportFormat>('sluice')
  const [reveal, setReveal] = useState(false)
  const [isFiltered, setFiltered] = useState(false)
  const [written, setWritten] = useState(0)
  const options = { session: session.id, format, reveal, filter: isFiltered ? tableFilter : '' }
  const { report, done, error } = usePreview(options)
  const saving = useRequest()
  const running = useRef<string>(undefined)

  async function save(): Promise<void> {
    const name = fileNameOf(session, format)
    const file = window.sluice ? await rpc.call('desktop.chooseSavePath', { name }) : undefined
    if (file === null) return
    const job = (running.current = newJob())
    const { calls } = await following(job, rpc.call('share.export', { ...options, job, file }), setWritten)
    running.current = undefined
    if (file === undefined)
      Object.assign(document.createElement('a'), { href: `/download/${job}`, download: name }).click()
    showToast(`Exported ${plural(calls, 'call')}`)
    close()
  }

  function cancel(): void {
    if (running.current) cancelJob(running.current)
    close()
  }

  return (
    <Modal title={`Export “${sessionTitle(session)}”`} form onDismiss={cancel}>
      <fieldset className="share-blocks" disabled={saving.isBusy}>
        <Segmented
          label="Format"
          options={EXPORT_FORMATS.map((value) => ({ value, label: FORMATS[value].label }))}
          value={format}
          onChange={setFormat}
        />
        <p className="soft">{FORMATS[format].about}</p>
        {tableFilter && (
          <label className="share-choice">
            <Switch label="Only the calls that match the filter" on={isFiltered} onChange={setFiltered} />
            <span className="clipped">
              Only the calls that match <code>{tableFilter}</code>
            </span>
          </label>
        )}
        <label className="share-choice">
          <Switch label="Include secrets" on={reveal} onChange={setReveal} />
          Include secrets
        </label>
        <div className="share-blocks share-preview">
          {reveal ? (
            <Banner tone="warning">
              Nothing is removed. Whoever gets the file can use any password or token in it.
            </Banner>
          ) : report ? (
            <Removals report={report} />
          ) : (
            error === undefined && (
              <>
                <p className="soft">Looking for secrets…</p>
                <progress aria-label="Looking for secrets" value={done ?? 0} />
              </>
            )
          )}
          <Refusal error={saving.error ?? error} />
        </div>
      </fieldset>
      <ModalButtons
        dismiss="Cancel"
        note={
          <span className="soft share-total">
            {saving.isBusy ? (
              <progress aria-label="Exporting" value={written} />
            ) : (
              report && `${plural(report.calls, 'call')}, ${formatBytes(report.bytes)}`
            )}
          </span>
        }
      >
        <button
          type="button"
          className="button primary"
          disabled={saving.isBusy}
          onClick={() => saving.send(save())}
        >
          {reveal ? 'Export with secrets' : 'Export'}
        </button>
      </ModalButtons>
    </Modal>
  )
}
