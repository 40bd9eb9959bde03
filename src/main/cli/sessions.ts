import type { Command } from 'commander'
import { formatBytes, formatMoment, formatState } from '../../shared/format.ts'
import type { SessionDetail } from '../../shared/model.ts'
import { listSessionDetails } from '../store/sessions.ts'
import { openStore } from './open-store.ts'
import { examples, jsonOption } from './options.ts'
import { isoTime, printJson, Table, tell, type Column } from './output.ts'

const exitCodeOf = ({ ending }: SessionDetail) => (ending && 'exitCode' in ending ? ending.exitCode : null)

const COLUMNS: Column<SessionDetail>[] = [
  { title: 'ID', text: ({ id }) => id },
  { title: 'NAME', text: ({ label, name }) => label ?? name, widest: 32 },
  { title: 'CLIENT', text: ({ client }) => client ?? '-', widest: 24 },
  { title: 'TRANSPORT', text: ({ transport }) => transport },
  {
    title: 'STARTED',
    text: ({ startedAt }) => formatMoment(startedAt),
  },
  { title: 'CALLS', text: ({ calls }) => String(calls), isNumber: true },
  { title: 'ERRORS', text: ({ errors }) => String(errors), isNumber: true },
  { title: 'SIZE', text: ({ bytes }) => formatBytes(bytes), isNumber: true },
  {
    title: 'STATE',
    text: (session) =>
      [
        formatState(session),
        session.imported && 'imported',
        session.replayOf && 'replay',
        session.behind && `behind ${session.behind}`,
        session.gaps && 'has gaps',
        session.pinned && 'pinned',
      ]
        .filter(Boolean)
        .join(', '),
    colour: (session) => (!session.ending ? 'green' : exitCodeOf(session) === 0 ? undefined : 'red'),
  },
]

const toJson = (session: SessionDetail) => ({
  ...session,
  startedAt: isoTime(session.startedAt),
  endedAt: session.endedAt === null ? null : isoTime(session.endedAt),
  exitCode: exitCodeOf(session),
})

export function addSessions(program: Command): void {
  program
    .command('sessions')
    .description('list sessions, newest first')
    .addOption(jsonOption())
    .addHelpText('after', examples('sluice sessions', 'sluice sessions --json'))
    .action(async ({ json }: { json?: boolean }) => {
      const sessions = openStore().use(listSessionDetails)
      if (json) await printJson(sessions.map(toJson))
      else if (sessions.length > 0) await new Table(COLUMNS).print(sessions)
      else tell(`no sessions yet. Put "sluice --" in front of a server's command, or try "sluice ui --demo".`)
    })
}
