import { ScrollText } from 'lucide-react'
import { useCallback, useLayoutEffect, useRef, useState, type ReactNode, type UIEvent } from 'react'
import type { FrameBody } from '../../../shared/model.ts'
import { rpc, touchesSession } from '../../api/connection.ts'
import { useRemote } from '../../api/use-remote.ts'
import { Awaited, Placeholder } from '../../components/placeholder.tsx'
import { countSecrets, RevealButton, RevealContext } from '../../components/secrets.tsx'
import { LogLine } from './log-line.tsx'
import './log.css'

const LINES_A_PAGE = 300

interface Props {
  session: string
  since?: number
  until?: number
  heading: ReactNode
  emptyTitle: string
  isMarked?: (frame: FrameBody) => boolean
}

/** A page of a session's log. It keeps up with new lines only while the reader is at its end. */
export function LogView({ session, since, until, heading, emptyTitle, isMarked }: Props) {
  const [reveal, setReveal] = useState(false)
  /** For each page that the reader has gone back, the frame that it ends before. */
  const [cursors, setCursors] = useState<number[]>([])
  const before = cursors.at(-1)
  const scroller = useRef<HTMLDivElement>(null)
  const atEnd = useRef(true)

  const { data, error, reload } = useRemote(
    useCallback(
      () => rpc.call('frames.log', { session, since, until, before, reveal, limit: LINES_A_PAGE }),
      [session, since, until, before, reveal],
    ),
    (batch) => atEnd.current && before === undefined && touchesSession(batch, session),
  )

  useLayoutEffect(() => {
    if (data && atEnd.current) scroller.current?.scrollTo({ top: scroller.current.scrollHeight })
  }, [data])

  const onScroll = ({ currentTarget: { scrollTop, scrollHeight, clientHeight } }: UIEvent) => {
    const wasAtEnd = atEnd.current
    atEnd.current = scrollHeight - scrollTop - clientHeight < 4
    if (atEnd.current && !wasAtEnd) reload()
  }

  const turnTo = (next: number[]) => {
    atEnd.current = true
    setCursors(next)
  }

  const frames = data?.frames ?? []
  const [first] = frames
  const secrets = countSecrets(frames)
  return (
    <div className="stack">
      <div className="bar subbar">
        {heading}
        <span className="grow" />
        <RevealButton count={secrets} revealed={reveal} onToggle={() => setReveal(!reveal)} />
        {data?.hasEarlier && first && (
          <button type="button" className="button quiet" onClick={() => turnTo([...cursors, first.id])}>
            Earlier lines
          </button>
        )}
        {before !== undefined && (
          <button type="button" className="button quiet" onClick={() => turnTo(cursors.slice(0, -1))}>
            Later lines
          </button>
        )}
      </div>
      {first ? (
        <div
          ref={scroller}
          className="scroller log"
          role="log"
          aria-label="Log"
          aria-live="off"
          tabIndex={0}
          onScroll={onScroll}
        >
          <RevealContext value={secrets > 0 && !reveal ? () => setReveal(true) : null}>
            {frames.map((frame) => (
              <LogLine key={frame.id} frame={frame} marked={isMarked?.(frame) ?? false} />
            ))}
          </RevealContext>
        </div>
      ) : data ? (
        <Placeholder icon={ScrollText} title={emptyTitle}>
          <p>The server's stderr, stray output, notifications and sign-in steps appear here.</p>
        </Placeholder>
      ) : (
        <Awaited what="the log" error={error} reload={reload} />
      )}
    </div>
  )
}
