import { Option, type Command } from 'commander'
import { UserError } from '../../shared/errors.ts'
import { formatBytes, plural } from '../../shared/format.ts'
import { MEGABYTE } from '../../shared/settings.ts'
import { describeImport, EXPORT_FORMATS, type ExportFormat, type Removal } from '../../shared/share.ts'
import { configuredSecrets } from '../share/configured-secrets.ts'
import { exportFile, exportTo } from '../share/export.ts'
import { importFile } from '../share/import.ts'
import { dataFolder } from '../system/home.ts'
import { readSettings } from '../system/settings-file.ts'
import { openRecording, tellProblems } from './open-recording.ts'
import { openStore } from './open-store.ts'
import { examples, jsonOption } from './options.ts'
import { plain, print, printJson, Table, tell, type Column } from './output.ts'
import { withProgress } from './progress.ts'

interface ExportFlags {
  output?: string
  format?: ExportFormat
  filter?: string
  reveal?: boolean
  dryRun?: boolean
  json?: boolean
}

const COLUMNS: Column<Removal>[] = [
  { title: 'REMOVED', text: ({ kind }) => kind },
  { title: 'TIMES', text: ({ count }) => String(count), isNumber: true },
  { title: 'WHERE', text: ({ where }) => where },
]

const formatOfName = (file: string): ExportFormat =>
  /\.har$/i.test(file) ? 'har' : /\.otlp(?:\.json)?$/i.test(file) ? 'otlp' : 'sluice'

async function exportSession(given: string, flags: ExportFlags): Promise<void> {
  const { output = '', format = formatOfName(output), filter = '', reveal = false, dryRun, json } = flags
  if (!output && !dryRun)
    throw new UserError('Name the file with -o FILE, or look first with --dry-run.', 'usage')
  const { store, session } = await openRecording(given)
  const configured = await store.use((db) => configuredSecrets(db, dataFolder()))
  const options = { session, format, filter, reveal, secrets: configured }
  const report = await withProgress(
    'exporting',
    store.use((db) => (dryRun ? exportTo(db, options, () => {}) : exportFile(db, options, output))),
  )
  if (json) return printJson([{ session, file: dryRun ? null : output, format, ...report }])
  const { calls, bytes, removed, removals } = report
  await new Table(COLUMNS).print(removals)
  const unlisted = removals.reduce((left, { count }) => left - count, removed)
  const secrets = reveal
    ? 'Secrets are included.'
    : removed === 0
      ? 'No likely secret was found.'
      : `${plural(removed, 'value')} ${dryRun ? 'would be ' : ''}removed${unlisted > 0 ? `, ${unlisted} of them in places not listed` : ''}. --reveal keeps everything.`
  const what = `${plural(calls, 'call')} (${formatBytes(bytes)})`
  await print([`${dryRun ? `Would write ${what}` : `Wrote ${what} to ${plain(output)}`}. ${secrets}`])
}

async function importRecording(file: string, { json }: { json?: boolean }): Promise<void> {
  const largestBytes = readSettings(dataFolder()).settings.retentionMegabytes * MEGABYTE
  const report = await withProgress(
    'importing',
    openStore().use((db) => importFile(db, file, { largestBytes })),
  )
  tellProblems(file, report)
  for (const remark of report.remarks) tell(`${file}: ${remark}`)
  if (report.problemCount > 0) process.exitCode = 1
  await (json
    ? printJson([report])
    : print([`${plain(describeImport(report))} It is session ${report.session}.`]))
}

export function addShare(program: Command): void {
  program
    .command('export')
    .description('write a session to a file, without its secrets')
    .argument('<session>', 'a session id, a unique start of one, "last", or a recording file')
    .option('-o, --output <file>', 'the file to write')
    .addOption(
      new Option(
        '--format <format>',
        'by default "sluice", unless the name ends in .har or .otlp.json',
      ).choices(EXPORT_FORMATS),
    )
    .option('-f, --filter <query>', 'only the calls that match')
    .option('--reveal', 'keep every byte, secrets included')
    .option('--dry-run', 'list what would be removed, and write nothing')
    .addOption(jsonOption())
    .addHelpText(
      'after',
      examples(
        'sluice export last --dry-run',
        'sluice export last -o bug.sluice',
        'sluice export 3f2a --filter status:error --format har -o errors.har',
      ),
    )
    .action(exportSession)
  program
    .command('import')
    .description('add a recording or a trace log to the sessions')
    .argument('<file>', 'in the "sluice" or the "trace" format')
    .addOption(jsonOption())
    .addHelpText('after', examples('sluice import bug.sluice', 'sluice import client-log.jsonl --json'))
    .action(importRecording)
}
