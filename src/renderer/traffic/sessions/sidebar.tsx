import { useVirtualizer } from '@tanstack/react-virtual'
import { Layers } from 'lucide-react'
import { useEffect, useEffectEvent, useMemo, useRef, type KeyboardEvent } from 'react'
import { clamp } from '../../../shared/clamp.ts'
import { ActionMenu } from '../../components/action-menu.tsx'
import { IconButton } from '../../components/icon-button.tsx'
import { stepFor } from '../../components/list-keys.ts'
import { importRecording } from '../../share/actions.ts'
import { useSessions } from '../../state/sessions.ts'
import { useNow } from '../../state/use-now.ts'
import { sessionMenu } from '../actions.ts'
import { selectSession, useView } from '../view.ts'
import { ALL_TRAFFIC, sidebarEntries, type Entry } from './grouping.ts'
import { SessionItem } from './session-item.tsx'
import './sidebar.css'

const ROW_HEIGHT = 26
const HEADING_HEIGHT = 32

const open = (entry: Entry) => selectSession(entry.kind === 'session' ? entry.key : undefined)

export function Sidebar() {
  const sessions = useSessions((state) => state.sessions)
  const current = useView(({ query }) => query.session ?? ALL_TRAFFIC)
  const renaming = useView((view) => view.renaming)
  const now = useNow(60_000)
  const entries = useMemo(() => sidebarEntries(sessions?.values() ?? [], now), [sessions, now])
  const live = entries.filter((entry) => entry.kind === 'session' && entry.session.ending === null).length

  const list = useRef<HTMLDivElement>(null)
  // oxlint-disable-next-line react/incompatible-library -- the virtualizer is passed to nothing memoised
  const virtualizer = useVirtualizer({
    count: entries.length,
    getScrollElement: () => list.current,
    getItemKey: (index) => entries[index]?.key ?? index,
    estimateSize: (index) => (entries[index]?.kind === 'heading' ? HEADING_HEIGHT : ROW_HEIGHT),
    paddingStart: 6,
    paddingEnd: 6,
    overscan: 8,
  })

  const scrollTo = useEffectEvent((key: string) =>
    virtualizer.scrollToIndex(entries.findIndex((entry) => entry.key === key)),
  )
  useEffect(() => scrollTo(current), [current])
  useEffect(() => {
    if (renaming !== null) scrollTo(renaming)
  }, [renaming])

  const onKeyDown = (event: KeyboardEvent<HTMLElement>) => {
    const step = stepFor(event.key, Math.floor(event.currentTarget.clientHeight / ROW_HEIGHT))
    if (step === undefined || event.target !== event.currentTarget) return
    event.preventDefault()
    const options = entries.filter((entry) => entry.kind !== 'heading')
    const next =
      options[clamp(options.findIndex((entry) => entry.key === current) + step, 0, options.length - 1)]
    if (next) open(next)
  }

  const actionsFor = (id = current) => {
    const session = sessions?.get(id)
    return session ? sessionMenu(session) : []
  }

  return (
    <div className="stack sidebar">
      <div className="bar">
        <h1 className="grow">Sessions</h1>
        {live > 0 && <span className="soft">{live} live</span>}
        <IconButton action={importRecording} />
      </div>
      <ActionMenu actionsFor={actionsFor}>
        <div
          ref={list}
          className="scroller session-list"
          role="listbox"
          aria-label="Sessions"
          aria-activedescendant={`session-${current}`}
          tabIndex={0}
          onKeyDown={onKeyDown}
        >
          <div style={{ height: virtualizer.getTotalSize() }}>
            {virtualizer.getVirtualItems().map(({ index, start, size }) => {
              const entry = entries[index]
              if (!entry) return null
              const style = { top: start, height: size }
              if (entry.kind === 'heading')
                return (
                  <div
                    key={entry.key}
                    className="session-heading caption clipped"
                    role="presentation"
                    style={style}
                  >
                    {entry.title}
                  </div>
                )
              return (
                <div
                  key={entry.key}
                  id={`session-${entry.key}`}
                  className="session"
                  role="option"
                  aria-selected={entry.key === current}
                  data-id={entry.key}
                  data-nested={entry.kind === 'session' ? entry.isNested : undefined}
                  style={style}
                  onClick={() => open(entry)}
                >
                  {entry.kind === 'session' ? (
                    <SessionItem session={entry.session} renaming={entry.key === renaming} />
                  ) : (
                    <>
                      <Layers /> All traffic
                    </>
                  )}
                </div>
              )
            })}
          </div>
        </div>
      </ActionMenu>
    </div>
  )
}
