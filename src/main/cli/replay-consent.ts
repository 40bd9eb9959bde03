// What `sluice replay` needs from the user: from flags and the environment, or else by asking on a terminal.
import { joinCommand } from '../../shared/command-line.ts'
import { UserError } from '../../shared/errors.ts'
import type { Consent, FreshServer, MissingValue, ReplayPlan } from '../../shared/replay.ts'
import { plain, tell } from './output.ts'
import { askSecret, confirm } from './prompt.ts'
import { usageError, variableOf } from './proxy-flags.ts'

export interface ConsentFlags {
  yes?: boolean
  value?: string[]
  valueEnv?: string[]
}

const canAsk = () => process.stdin.isTTY && process.stderr.isTTY
const declined = () => new UserError('Nothing was replayed.')

/** No message repeats what was given, which may be a secret. */
function givenValues(
  { value = [], valueEnv = [] }: ConsentFlags,
  missing: MissingValue[],
): Map<string, string> {
  const split = (flag: string, text: string): [string, string] => {
    const key = missing.find((each) => text.startsWith(`${each.key}=`))?.key
    if (key !== undefined) return [key, text.slice(key.length + 1)]
    const keys = missing.map((each) => plain(each.key)).join(', ') || 'none'
    throw usageError(`${flag} takes KEY=…, with the key of a value that this recording lacks: ${keys}.`)
  }
  return new Map([
    ...value.map((text) => split('--value', text)),
    ...valueEnv.map((text): [string, string] => {
      const [key, variable] = split('--value-env', text)
      return [key, variableOf('--value-env', variable)]
    }),
  ])
}

/** `--yes` does not cover this: whoever gives it has not seen what a file would run. */
async function confirmServer({ kind, target, cwd }: FreshServer): Promise<void> {
  const what = plain(kind === 'command' ? `run ${target}${cwd ? ` in ${cwd}` : ''}` : `reach ${target}`)
  if (!canAsk())
    throw new UserError(
      `This recording came from a file, and would ${what}\nName the server yourself, ` +
        `${kind === 'command' ? 'after --' : 'with --upstream'}, or confirm it on a terminal.`,
      'usage',
    )
  if (!(await confirm(`This recording came from a file, and would\n  ${what}\nDo you trust that?`)))
    throw declined()
}

async function confirmTools(tools: string[]): Promise<void> {
  const what = `This runs real tools that are not marked as read-only: ${plain(tools.join(', '))}.`
  if (!canAsk())
    throw new UserError(`${what} Add --yes to run them, or leave them out with --filter.`, 'usage')
  if (!(await confirm(`${what}\nRun them?`))) throw declined()
}

export async function consentTo(plan: ReplayPlan, flags: ConsentFlags): Promise<Consent> {
  const { fresh, tools } = plan
  const missing = [...(fresh?.missing ?? []), ...plan.missing]
  const values = givenValues(flags, missing)
  if (fresh?.needsConfirming) await confirmServer(fresh)
  if (tools.length > 0 && !flags.yes) await confirmTools(tools)
  if (fresh?.source) tell(`taking variables and secrets from ${fresh.source}`)
  const lacking = missing.filter(({ key, isOptional }) => !isOptional && !values.has(key))
  if (lacking.length > 0 && !canAsk()) {
    const lines = lacking.map(({ key, label }) =>
      plain(`  ${label}: --value-env ${joinCommand([`${key}=VARIABLE`])}`),
    )
    throw new UserError(['These were not recorded. Give each from a variable:', ...lines].join('\n'), 'usage')
  }
  for (const { key, label } of lacking) {
    const value = await askSecret(`Not recorded, so type ${plain(label)}`)
    if (value === undefined) throw declined()
    values.set(key, value)
  }
  return {
    tools: flags.yes === true || tools.length > 0,
    server: fresh?.stamp,
    values: Object.fromEntries(values),
  }
}
