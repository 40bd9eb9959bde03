// Expands the variables in an entry's text, as its client would.
import { statSync } from 'node:fs'
import { basename, dirname, sep } from 'node:path'
import { readTextFile } from '../system/files.ts'
import type { Machine } from './catalog.ts'
import type { Entry } from './entry.ts'
import { absolutePath, type Source } from './sources.ts'

/** Of what is in a variable's braces. Without a bound, each that is never closed would be read to the end. */
const LONGEST = 4096
const BRACED = String.raw`\$\{(?<name>\w+)(?::-(?<fallback>[^}]{0,${LONGEST}}))?\}`
const PREFIXED = String.raw`\$\{(?<kind>env|input|file|config|command):(?<subject>[^}]{1,${LONGEST}})\}`
const PLACES = String.raw`\$\{(?<place>userHome|workspaceFolder|workspaceFolderBasename|pathSeparator|/)\}`
const BARE = String.raw`\$(?<bare>[A-Za-z_]\w*)`
const WINDOWS = String.raw`%(?<windows>\w+)%`

/** A client that is not listed expands nothing. */
const SYNTAX: Record<string, string[]> = {
  'claude-code': [BRACED],
  cursor: [PREFIXED, PLACES],
  vscode: [PREFIXED, PLACES, BRACED],
  windsurf: [PREFIXED],
  gemini: [BRACED, BARE, WINDOWS],
  cline: [PREFIXED],
}
const OF_UNKNOWN_CLIENT = [PREFIXED, PLACES, BRACED]

/** What the client replaces with a variable's value, if it expands any. */
export function referenceTo(variable: string, client: string): string | undefined {
  const [form] = SYNTAX[client] ?? []
  return form && (form === BRACED ? `\${${variable}:-}` : `\${env:${variable}}`)
}

export function workspaceOf({ path, scope }: Source, entry: Entry): string | undefined {
  if (entry.path[0] === 'projects') return entry.path[1]
  if (scope !== 'project') return undefined
  return basename(dirname(path)).startsWith('.') ? dirname(dirname(path)) : dirname(path)
}

/** Of a file that an entry names. */
export function contentOf(file: string, machine: Machine, fatal = true): string | undefined {
  try {
    return machine.skipsPipes && !statSync(file).isFile() ? undefined : readTextFile(file, { fatal }).trim()
  } catch {
    return undefined
  }
}

/**
 * `unknown` stands in for a variable that has no value here, although it may have had one in the client.
 * `keep` stands in for each whose value may be a secret, and gets it as `NAME`, `NAME:-fallback` or `file:PATH`.
 */
export function expandVariables(
  text: string,
  { source, entry, machine }: { source: Source; entry: Entry; machine: Machine },
  unknown: (name: string) => string,
  keep?: (reference: string) => string,
): string {
  const known = source.clients.flatMap((client) => SYNTAX[client] ?? [])
  const forms = new Set(source.clients.length > 0 ? known : OF_UNKNOWN_CLIENT)
  if (machine.platform !== 'win32') forms.delete(WINDOWS)
  if (forms.size === 0) return text
  const workspace = workspaceOf(source, entry)
  const places: Record<string, string | undefined> = {
    userHome: machine.home,
    workspaceFolder: workspace,
    workspaceFolderBasename: workspace && basename(workspace),
    pathSeparator: sep,
    '/': sep,
  }
  return text.replaceAll(new RegExp([...forms].join('|'), 'g'), (...found: unknown[]) => {
    const {
      name,
      fallback,
      kind,
      subject = '',
      place,
      bare,
      windows,
    } = found.at(-1) as Record<string, string | undefined>
    if (place) return places[place] ?? unknown(place)
    if (kind === 'file' && keep) return keep(`file:${subject}`)
    if (kind === 'file')
      return contentOf(absolutePath(subject, machine), machine) ?? unknown(`file:${subject}`)
    if (kind && kind !== 'env') return unknown(`${kind}:${subject}`)
    const variable = name ?? bare ?? windows ?? subject
    if (keep) return keep(fallback === undefined ? variable : `${variable}:-${fallback}`)
    const value = machine.env[variable]
    return (fallback === undefined ? value : value || fallback) ?? unknown(variable)
  })
}
