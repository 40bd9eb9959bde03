import { Option, type Command } from 'commander'
import type { Installation } from '../system/installation.ts'
import { LOG_LEVELS } from '../system/log.ts'
import type { GatewayFlags } from './gateway-serve.ts'
import { examples, wholeNumber } from './options.ts'
import { withStateFlags } from './state-flags.ts'

export function addGateway(program: Command, installation: Installation): void {
  const gateway = program
    .command('gateway')
    .description('serve many servers as one, with five tools and Lua scripts')
    .option('-c, --config <file>', "the gateway's config, or a client's (default: the app's own)")
    .option('--policy <file>', "the policy for all inner calls, in place of the data folder's")
    .addOption(new Option('--transport <transport>', 'what the client speaks').choices(['stdio', 'http']))
    .option('--port <port>', 'the port to listen on; 0 takes a free one', wholeNumber(65_535))
    .option('--bind <address>', "the address to listen on, in place of the config's host")
    .option('--token <token>', 'a bearer token that clients must send; required off loopback')
    .option('--idle-timeout <time>', 'end an HTTP session that has nothing open for this long (default: 30m)')
    .option('--direct', 'list every tool as SERVER__TOOL, in place of the five')
    .option('--name <name>', "what the gateway's own sessions are called (default: gateway)")
    .option('--redact', 'remove likely secrets before recording')
    .addOption(
      new Option('--log-level <level>', 'what is said on stderr').choices(LOG_LEVELS).default('info'),
    )
    .addHelpText(
      'after',
      examples(
        'sluice gateway --config gateway.json --transport http --port 7480',
        'sluice gateway --config ~/.cursor/mcp.json --transport stdio --policy policy.yaml',
      ),
    )
  withStateFlags(gateway, true).action(async (flags: GatewayFlags) =>
    process.exit(await (await import('./gateway-serve.ts')).serveGateway(flags, installation)),
  )
}
