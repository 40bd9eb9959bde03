// Where the Traffic screen tells of findings: for a call, for a session, and for whatever is wrong now.
import { X } from 'lucide-react'
import { useCallback } from 'react'
import type { Finding } from '../../shared/findings.ts'
import { FLAGS, NOTE_OPENINGS, type CallRow, type Flag, type FrameBody } from '../../shared/model.ts'
import { rpc } from '../api/connection.ts'
import { Banner } from '../components/banner.tsx'
import { useSessions } from '../state/sessions.ts'
import { offerUndo } from '../state/toast.ts'
import { FLAG_TAGS } from '../traffic/status.tsx'
import { useView } from '../traffic/view.ts'
import { goToCall, goToCalls, goToSession } from './actions.ts'
import { FindingBanner } from './finding-banner.tsx'
import { findingKey, problemKey, useFindings, useProblems } from './state.ts'

/** The findings that say in full what a flag says in short. */
const EXPLAINED_BY: Partial<Record<Flag, string[]>> = {
  'not-json-rpc': ['jsonrpc-missing'],
  'odd-id': ['id-invalid'],
  'id-reused': ['id-reused'],
  'id-type-changed': ['response-id-changed'],
  'odd-response': ['response-malformed'],
  'state-changed': ['retry-state-changed'],
  batched: ['batch-not-allowed'],
  glued: ['stdout-noise', 'stdin-noise', 'wrong-framing'],
  'invalid-utf8': ['invalid-utf8'],
  'late-answer': ['late-answer'],
  unterminated: ['wrong-framing', 'handshake-unanswered'],
}

/** The call's own notes name the hook or override behind a flag. */
function wordingOf(flag: Flag, frames: FrameBody[]): string {
  const opening = (NOTE_OPENINGS as Partial<Record<Flag, string>>)[flag]
  const notes = frames.filter(({ kind, text }) => kind === 'note' && opening && text.startsWith(opening))
  return [...new Set(notes.map(({ text }) => text))].join(' ') || FLAGS[flag]
}

export function CallProblems({
  call: { id, rule },
  flags,
  frames,
}: {
  call: CallRow
  flags: Flag[]
  frames: FrameBody[]
}) {
  const { data: findings, error } = useFindings(useCallback(() => rpc.call('findings.ofCall', { id }), [id]))
  // The other tabs need their room.
  const isPreview = useView(({ tab }) => tab === 'Preview')
  if (!findings && error === undefined) return null
  const unexplained = flags.filter(
    (flag) => !findings?.some(({ code }) => EXPLAINED_BY[flag]?.includes(code)),
  )
  return (
    <>
      <FindingBanner
        key={String(isPreview)}
        label="Problems of the call"
        findings={findings ?? []}
        startsFolded={!isPreview || findings?.[0]?.severity === 'note'}
        foldsEvidence
        actionsFor={goToCalls}
      />
      {unexplained.map((flag) => (
        <Banner key={flag} tone={FLAG_TAGS[flag] ? 'info' : 'warning'}>
          {wordingOf(flag, frames)}
          {flag === 'shadow-denied' && ` The rule is “${rule}”.`}
        </Banner>
      ))}
    </>
  )
}

/** `facts` are on show beside it, and so are left out of the evidence. */
export function SessionProblems({ id, facts }: { id: string; facts: (string | null)[] }) {
  const { data: findings } = useFindings(
    useCallback(() => rpc.call('findings.list', { session: id, limit: 100 }), [id]),
  )
  if (!findings?.[0]) return null
  const onlyNotes = findings[0].severity === 'note'
  return (
    <FindingBanner
      key={String(onlyNotes)}
      label="Problems of the session"
      findings={findings}
      omits={facts}
      startsFolded={onlyNotes}
      actionsFor={goToCall}
    />
  )
}

/** Far more than can be pressing at once. */
const MOST_DISMISSED = 1000

function dismiss(finding: Finding): void {
  const { pressing, dismissed } = useProblems.getState()
  const keys = pressing.filter((each) => problemKey(each) === problemKey(finding)).map(findingKey)
  useProblems.setState({ dismissed: [...new Set([...dismissed, ...keys])].slice(-MOST_DISMISSED) })
  offerUndo('Dismissed. It is still listed in Problems.', () => useProblems.setState({ dismissed }))
}

/** It lies below the table, where its coming and going moves no row. */
export function PressingProblems() {
  const pressing = useProblems((state) => state.pressing)
  const dismissed = useProblems((state) => state.dismissed)
  const staysFolded = useProblems((state) => state.staysFolded)
  const session = useView(({ query }) => query.session)
  const call = useView(({ selected }) => selected?.id)
  const sessions = useSessions((state) => state.sessions)
  // While no call is open the session's pane tells of its own, but not of those behind a gateway.
  const isShown = (id: string) =>
    session === undefined || (id === session ? call !== undefined : sessions?.get(id)?.behind === session)
  const findings = pressing
    .filter((each) => isShown(each.session) && each.call !== call)
    .filter((each) => !dismissed.includes(findingKey(each)))
    .filter((each, index, all) => all.findIndex((other) => problemKey(other) === problemKey(each)) === index)
  return (
    <FindingBanner
      key={String(call === undefined)}
      label="Current problems"
      findings={findings}
      namesServer
      startsFolded={staysFolded || call !== undefined}
      onFold={(isFolded) => call === undefined && useProblems.setState({ staysFolded: isFolded })}
      actionsFor={(finding) => [
        ...goToCall(finding),
        goToSession(finding),
        { label: 'Dismiss', icon: X, run: () => dismiss(finding) },
      ]}
    />
  )
}
