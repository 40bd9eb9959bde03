import { createHash } from 'node:crypto'
import { statSync } from 'node:fs'
import { resolve } from 'node:path'
import { Option, type Command } from 'commander'
import { UserError } from '../../shared/errors.ts'
import { plural } from '../../shared/format.ts'
import { canonical } from '../../shared/json-text.ts'
import { redactCommand, redactUrl } from '../journal/redact.ts'
import { policyFile } from '../policy/files.ts'
import type { ScanTarget } from '../policy/scan-transport.ts'
import type { Offer } from '../policy/scan.ts'
import { toolsIn } from '../protocol/tools.ts'
import { nameFromCommand } from '../proxy/server-name.ts'
import { readTextFile } from '../system/files.ts'
import { dataFolder } from '../system/home.ts'
import { VERSION } from '../system/version.ts'
import { addUpstreamFlags } from './login.ts'
import { examples } from './options.ts'
import { isoTime, plain, print, tell, writeOutput } from './output.ts'
import { interruption, targetOf, timeLimit } from './scan-target.ts'

interface ScanFlags {
  output?: string
  force?: boolean
  timeout?: number
  format: 'policy' | 'json'
  upstream?: string
}

function catalogue(
  target: ScanTarget,
  { tools, resources, resourceTemplates, prompts, instructions, serverInfo, protocolVersion }: Offer,
): string {
  const lists = { tools, resources, prompts }
  const reached =
    'command' in target
      ? { transport: 'stdio', command: redactCommand(target.command) }
      : { transport: 'http', command: null, url: redactUrl(target.upstream.url.href) }
  const metadata = {
    scanned_at: isoTime(Date.now()),
    hash: `sha256:${createHash('sha256')
      .update(canonical(JSON.stringify(lists)))
      .digest('hex')}`,
    protocol_version: protocolVersion ?? null,
    sluice_version: VERSION,
  }
  const text = JSON.stringify(
    {
      ...reached,
      server_info: serverInfo ?? null,
      instructions,
      ...lists,
      resource_templates: resourceTemplates,
      metadata,
    },
    null,
    2,
  )
  return `${text.split('\n').map(plain).join('\n')}\n`
}

/** Running proxies would load the scaffold at once, and restrict nothing any more. */
async function protectRules(file: string): Promise<void> {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return
  const { parseDefinition } = await import('../policy/parse.ts')
  const text = readTextFile(file)
  const { definition: policy } = parseDefinition(text)
  const restricts = policy
    ? policy.deniesUnlisted ||
      policy.hidden.size > 0 ||
      policy.spend ||
      [...policy.tools.values()].flat().length > 0
    : /^\s*rules:/m.test(text)
  if (restricts)
    throw new UserError(
      `${file} is a policy that has rules. Choose another file, or add --force to replace it.`,
    )
}

async function runScan(target: ScanTarget, { output, force, timeout, format }: ScanFlags): Promise<void> {
  if (output !== undefined && !force) await protectRules(output)
  const [{ scan, SCAN_TIMEOUT_MS }, { scaffold }] = await Promise.all([
    import('../policy/scan.ts'),
    import('../policy/scaffold.ts'),
  ])
  const name = 'command' in target ? nameFromCommand([...target.command]) : target.name
  if (process.stderr.isTTY) tell(`scanning ${name}…`)
  const offer = await scan(target, {
    kinds: format === 'json' ? ['tools', 'resources', 'resourceTemplates', 'prompts'] : ['tools'],
    timeoutMs: timeout ?? SCAN_TIMEOUT_MS,
    signal: interruption(),
  })
  const text =
    format === 'json'
      ? catalogue(target, offer)
      : scaffold(offer.serverInfo?.name ?? name, toolsIn(JSON.stringify(offer.tools)))
  if (output === undefined) return print([text.trimEnd()])
  writeOutput(output, text)
  tell(`wrote ${plural(offer.tools.length, 'tool')} to ${output}`)
  const place = policyFile(dataFolder(), name)
  if (format === 'policy' && resolve(output) !== place)
    tell(`to apply it, give the proxy -c ${output}, or save it as ${place}`)
}

export function addScan(program: Command): void {
  const command = program
    .command('scan')
    .description("list a server's tools as a policy to start from, or as a catalogue")
    .usage('[options] -- COMMAND...\n       sluice scan [options] --upstream URL')
    .argument('[command...]', 'the command that starts the server')
    .option('-o, --output <file>', 'write to this file instead of stdout')
    .option('--force', 'replace that file even if it is a policy that has rules')
    .option('--timeout <time>', 'how long the whole scan may take (default: 30s)', timeLimit)
    .addOption(new Option('--format <format>', 'what to write').choices(['policy', 'json']).default('policy'))
    .option('--upstream <url>', 'a remote server, in place of a command')
    .addHelpText(
      'after',
      examples(
        'sluice scan -o policy.yaml -- npx -y @modelcontextprotocol/server-everything',
        'sluice scan --format json --upstream https://mcp.example.com/mcp',
      ),
    )
  const upstreamFlags = addUpstreamFlags(command)
  command.action((words: string[], flags: ScanFlags) =>
    runScan(targetOf(words, { ...upstreamFlags(), upstream: flags.upstream }), flags),
  )
}
