import { Option, type Command } from 'commander'
import { CredentialFile } from '../oauth/credentials.ts'
import { parseUpstreamUrl } from '../proxy/http/upstream.ts'
import { dataFolder } from '../system/home.ts'
import { createLog } from '../system/log.ts'
import { examples } from './options.ts'
import { print, tell } from './output.ts'
import { proxyFlagList, type ProxyFlags } from './proxy-flags.ts'
import { oauthFrom, upstreamFrom } from './upstream-flags.ts'

/** Gives a command the proxy's flags for reaching a remote server, and a way to read them. */
export function addUpstreamFlags(command: Command): () => ProxyFlags {
  const flags: Record<string, string | string[] | boolean> = {}
  for (const [name, { needs, value, multiple, help }] of proxyFlagList()) {
    if (needs !== 'upstream') continue
    command.addOption(new Option(`--${name}${value ? ` <${value}>` : ''}`, help))
    command.on(`option:${name}`, (given: string | undefined) => {
      const earlier = flags[name]
      flags[name] = multiple ? [...(Array.isArray(earlier) ? earlier : []), given ?? ''] : (given ?? true)
    })
  }
  return () => flags
}

export function addLogin(program: Command): void {
  const command = program
    .command('login')
    .description('sign in to a remote server with OAuth')
    .argument('<url>', 'the same URL as for --upstream')
    .addHelpText(
      'after',
      examples(
        'sluice login https://mcp.example.com/mcp',
        'sluice login https://mcp.example.com/mcp --client-id my-app --scope "read write"',
      ),
    )
  const flags = addUpstreamFlags(command)
  command.action(async (url: string) => {
    const upstream = upstreamFrom(url, flags())
    const { login } = await import('../oauth/login.ts')
    const options = oauthFrom(flags(), ({ href }) => tell(`to sign in, open ${href}`))
    await login(
      upstream,
      options,
      upstream.url.host,
      createLog('warn', (line) => process.stderr.write(line)),
    )
    await print([`Signed in to ${upstream.url.host}.`])
  })

  program
    .command('logout')
    .description("forget a remote server's tokens")
    .argument('<url>', 'the URL that was signed in to')
    .addHelpText('after', examples('sluice logout https://mcp.example.com/mcp'))
    .action((text: string) => {
      const url = parseUpstreamUrl(text)
      const wasSignedIn = new CredentialFile(dataFolder(), url).remove()
      return print([wasSignedIn ? `Signed out of ${url.host}.` : 'Sluice was not signed in to that URL.'])
    })
}
