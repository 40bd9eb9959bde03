// A config entry, for a client that Sluice does not know, from the server's command or URL.
import { joinCommand, splitCommand } from '../../shared/command-line.ts'

interface Start {
  args: string[]
  env?: Record<string, string>
}

function remote(url: string): Start {
  if (!/^https?:\/\/\S+$/i.test(url) || !URL.canParse(url))
    throw new Error('A URL starts with http:// or https://, has a host, and has no spaces.')
  return { args: ['--upstream', url] }
}

/** Leading `NAME=value` words are variables, as in a shell. */
function local(line: string): Start {
  const words = splitCommand(line)
  const program = words.findIndex((word) => !/^\w+=/.test(word))
  if (!words[program]) throw new Error('Name the program to run.')
  const variables = words.slice(0, program).map((word) => word.split(/=(.*)/s, 2) as [string, string])
  return {
    args: ['--', ...words.slice(program)],
    env: program > 0 ? Object.fromEntries(variables) : undefined,
  }
}

/** Throws if `server` is neither a command nor a URL. */
export function snippetFor(launcher: string, name: string, server: string) {
  const start = /^\s*[a-z][\w+.-]+:\/\//i.test(server) ? remote(server.trim()) : local(server)
  const args = ['--name', name, ...start.args]
  const members = [
    `"command": ${JSON.stringify(launcher)}`,
    `"args": [${args.map((arg) => JSON.stringify(arg)).join(', ')}]`,
    ...(start.env ? [`"env": ${JSON.stringify(start.env)}`] : []),
  ]
  const entry = members.map((member) => `      ${member}`).join(',\n')
  return {
    json: `{\n  "mcpServers": {\n    ${JSON.stringify(name)}: {\n${entry}\n    }\n  }\n}`,
    line: joinCommand([launcher, ...args]),
    variables: Object.keys(start.env ?? {}),
  }
}
