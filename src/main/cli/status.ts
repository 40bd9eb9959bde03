import type { Command } from 'commander'
import { formatMoment } from '../../shared/format.ts'
import { readStatus, type Denial, type Instance, type Status } from '../admin/status.ts'
import { pruneEvents } from '../policy/events.ts'
import { dataFolder } from '../system/home.ts'
import { examples, jsonOption } from './options.ts'
import { isoTime, paint, print, printJson, Table, tell, type Column } from './output.ts'

const INSTANCES: Column<Instance>[] = [
  { title: 'ID', text: ({ id }) => id },
  { title: 'SERVER', text: ({ server }) => server ?? '-', widest: 32 },
  { title: 'PID', text: ({ pid }) => String(pid ?? '-'), isNumber: true },
  { title: 'BACKEND', text: ({ backend }) => backend ?? '-' },
  { title: 'FAIL MODE', text: ({ failMode }) => failMode ?? '-' },
  {
    title: 'ALIVE',
    text: ({ alive }) => (alive ? 'yes' : 'no'),
    colour: ({ alive }) => (alive ? 'green' : 'dim'),
  },
  { title: 'LAST SEEN', text: ({ lastSeen }) => formatMoment(lastSeen) },
]

const TOTALS: Column<Status['totals']>[] = [
  { title: 'CALLS', text: ({ calls }) => String(calls) },
  { title: 'ALLOWED', text: ({ allowed }) => String(allowed) },
  { title: 'DENIED', text: ({ denied, deniedShare }) => `${denied} (${(100 * deniedShare).toFixed(1)}%)` },
  { title: 'REUSED', text: ({ reused }) => String(reused) },
  { title: 'SHADOW DENIED', text: ({ shadowDenied }) => String(shadowDenied) },
  { title: 'CALLS/MIN (5 MIN)', text: ({ callsPerMinute }) => callsPerMinute.toFixed(1) },
]

const RULES: Column<Status['denyRules'][number]>[] = [
  { title: 'DENIALS', text: ({ count }) => String(count), isNumber: true },
  { title: 'RULE', text: ({ rule }) => rule },
]

const DENIALS: Column<Denial>[] = [
  { title: 'TIME', text: ({ at }) => formatMoment(at) },
  { title: 'SERVER', text: ({ server }) => server ?? '-', widest: 32 },
  { title: 'TOOL', text: ({ tool }) => tool ?? '-', widest: 40 },
  { title: 'RULE', text: ({ rule }) => rule },
]

async function section<Row>(heading: string[], columns: Column<Row>[], rows: Row[]): Promise<void> {
  if (rows.length === 0) return
  await print(heading.map((line) => line && paint(line, 'bold')))
  await new Table(columns).print(rows)
}

async function printStatus({ instances, totals, denyRules, denials }: Status): Promise<void> {
  if (instances.length === 0) return tell('no proxy has run under a policy in the last 7 days.')
  await section(['Instances'], INSTANCES, instances)
  await section(['', 'Totals'], TOTALS, totals.calls > 0 ? [totals] : [])
  await section(['', 'Top deny rules'], RULES, denyRules)
  await section(['', 'Recent denials'], DENIALS, denials)
}

const toJson = (status: Status) => ({
  ...status,
  instances: status.instances.map((instance) => ({ ...instance, lastSeen: isoTime(instance.lastSeen) })),
  denials: status.denials.map((denial) => ({ ...denial, at: isoTime(denial.at) })),
})

export function addStatus(program: Command): void {
  program
    .command('status')
    .description('show the proxies that run under a policy, and what they denied')
    .addOption(jsonOption())
    .addHelpText('after', examples('sluice status', 'sluice status --json'))
    .action(async ({ json }: { json?: boolean }) => {
      pruneEvents(dataFolder())
      const status = await readStatus(dataFolder(), tell)
      await (json ? printJson([toJson(status)]) : printStatus(status))
    })
}
