import { Activity, ArrowRight, Copy, Search } from 'lucide-react'
import { filterTerm } from '../../shared/filter/parse.ts'
import type { Finding } from '../../shared/findings.ts'
import type { Problem } from '../../shared/problems.ts'
import { SHORTCUTS, type Action, type ActionGroup } from '../state/actions.ts'
import { showScreen } from '../state/navigation.ts'
import { attempt, copyText } from '../state/toast.ts'
import { openSession, showCall, showCalls } from '../traffic/jumps.ts'
import { problemKey, useProblems } from './state.ts'

export const SEARCH_ID = 'problem-search'

export function openProblem(problem: Pick<Problem, 'server' | 'code'>): void {
  useProblems.setState({ selected: problemKey(problem), search: '' })
  showScreen('problems')
}

function asText({ severity, code, title, server, side, message, evidence, fix }: Finding): string {
  return [
    `${title} (${severity} ${code})\nServer: ${server}${side ? `\nAt fault: the ${side}` : ''}`,
    message,
    ...evidence.map(({ label, text }) => `${label}:\n${text.trimEnd().replaceAll(/^/gm, '    ')}`),
    `Fix: ${fix}\n`,
  ].join('\n\n')
}

export const copyFinding = (finding: Finding): Action => ({
  label: 'Copy as text',
  icon: Copy,
  run: () => copyText(asText(finding)),
})

export const goToCall = ({ call }: Finding): Action[] =>
  call === null
    ? []
    : [
        {
          label: 'Open the call',
          shortLabel: 'Open the call',
          icon: ArrowRight,
          run: () => attempt(showCall(call)),
        },
      ]

export const goToCalls = ({ call, server, code }: Finding): Action[] =>
  call === null
    ? []
    : [
        {
          label: 'Show its calls',
          shortLabel: 'Show its calls',
          icon: Activity,
          run: () => showCalls(`${filterTerm('problem', code)} ${filterTerm('server', server)}`),
        },
      ]

export const goToSession = ({ session }: Finding): Action => openSession(session)

export function problemScreenActions(): ActionGroup[] {
  const search = {
    label: 'Search the problems',
    icon: Search,
    key: SHORTCUTS.filter.key,
    run: () => document.getElementById(SEARCH_ID)?.focus(),
  }
  return [{ title: 'Problems', actions: useProblems.getState().problems?.length ? [search] : [] }]
}
