import { memo } from 'react'
import { formatTime } from '../../../shared/format.ts'
import { FLAGS, type FrameBody } from '../../../shared/model.ts'
import { LongText } from '../../components/gradual.tsx'
import { withoutColours } from '../../components/hidden-characters.ts'
import { messageIn } from '../../components/json.ts'

const LONG_REDACTED_QUERY = /\?(?:[\w-]+=\[REDACTED\]&?){3,}/g
const SEVERE_LEVELS = ['error', 'critical', 'alert', 'emergency']

interface Line {
  source: string
  text: string
  tone?: 'warning' | 'error'
}

function notificationLine({ method, text, from }: FrameBody): Line {
  const params = messageIn(text).get('params')?.without(['_meta'])
  if (method !== 'notifications/message')
    return { source: from, text: `${method} ${params?.size ? params.text : ''}` }
  const level = params?.get('level')?.string ?? 'log'
  const logger = params?.get('logger')?.string
  return {
    source: `log ${level}`,
    text: (logger ? `${logger}: ` : '') + (params?.get('data')?.display ?? ''),
    tone: SEVERE_LEVELS.includes(level) ? 'error' : level === 'warning' ? 'warning' : undefined,
  }
}

function noteLine(note: string): Line {
  const text = note.replace(LONG_REDACTED_QUERY, '?…')
  const step = /^Sign-in: (.*)/s.exec(text)?.[1]
  if (step)
    return { source: 'sign-in', text: step, tone: /^failed|could not/.test(step) ? 'error' : undefined }
  const outcome = /^[A-Z]+ \S+: (.*)/s.exec(text)?.[1]
  if (!outcome) return { source: 'Sluice', text }
  // Statuses below 500 are routine here: a server may refuse the GET stream, and discovery tries several paths.
  return { source: 'HTTP', text, tone: /^[1-4]\d\d\b/.test(outcome) ? undefined : 'warning' }
}

export function lineOf(frame: FrameBody): Line {
  const text = withoutColours(frame.text)
  switch (frame.kind) {
    case 'notification':
      return notificationLine(frame)
    case 'noise':
      return { source: frame.from === 'client' ? 'stray stdin' : 'stray stdout', text, tone: 'warning' }
    case 'response':
      return { source: 'stray answer', text, tone: 'warning' }
    case 'note':
      return noteLine(text)
    case 'gap':
      return { source: 'gap', text, tone: 'error' }
    default:
      return { source: frame.from, text }
  }
}

interface Props {
  frame: FrameBody
  marked: boolean
  /** Where lines of several servers are mixed. */
  server?: string
}

export const LogLine = memo(function LogLine({ frame, marked, server }: Props) {
  const { source, text, tone } = lineOf(frame)
  return (
    <div className="log-line" data-tone={tone} data-marked={marked || undefined}>
      <span className="faint">{formatTime(frame.at)}</span>
      <span className="log-source clipped">
        {server && <span className="soft">{server} </span>}
        {source}
      </span>
      <span className="log-text">
        {marked && <span className="visually-hidden">During the call: </span>}
        <LongText text={text} first={1000} />
        {frame.truncated && <span className="tag">cut short</span>}
        {frame.flags.map((flag) => (
          <span key={flag} className="log-flag">
            {FLAGS[flag]}
          </span>
        ))}
      </span>
    </div>
  )
})
