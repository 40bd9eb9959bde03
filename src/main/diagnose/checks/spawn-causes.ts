// Why a command did not start, from the files as they are now.
import { closeSync, openSync, readSync, statSync } from 'node:fs'
import { basename, delimiter, dirname, resolve } from 'node:path'
import { joinCommand, splitCommand } from '../../../shared/command-line.ts'
import type { SessionDetail } from '../../../shared/model.ts'
import type { Report } from '../check.ts'
import { filesNamed, findCommand, kindOf, type Machine } from './find-command.ts'

type Start = Pick<SessionDetail, 'command' | 'cwd' | 'path'>

const OTHER_NAMES: Record<string, string> = {
  python: 'python3',
  python3: 'python',
  pip: 'pip3',
  node: 'nodejs',
}
const PACKAGES: Record<string, string> = {
  npx: 'Node.js',
  npm: 'Node.js',
  node: 'Node.js',
  uvx: 'uv',
  bunx: 'Bun',
}
const INNER_FAILURES = [
  /\benv: ['‘"]?(.+?)['’"]?: No such file/,
  /command not found: (\S+)/,
  /: (?:exec: )?([^\s:]+): (?:command )?not found/,
  /'([^']+)' is not recognized as an internal or external command/,
]

const hasFolder = (file: string) => /[\\/]/.test(file)
const alsoFound = (places: string[]) =>
  places.length > 0 ? [{ label: 'Found at', text: places.join('\n') }] : []
const installAdvice = (name: string) => `Install ${PACKAGES[name] ?? `"${name}"`}, or correct the name.`

/** The script's `#!` line, with any carriage return. */
function shebangOf(file: string): string | undefined {
  const start = Buffer.alloc(256)
  try {
    // Opening a pipe would wait for ever.
    if (!statSync(file).isFile()) return undefined
    const descriptor = openSync(file, 'r')
    try {
      return /^#!([^\n]*)/.exec(start.toString('utf8', 0, readSync(descriptor, start)))?.[1]
    } finally {
      closeSync(descriptor)
    }
  } catch {
    return undefined
  }
}

const carriageReturn = (file: string): Report => ({
  message: `${file} has Windows line endings, so its first line names an interpreter that ends in a carriage return.`,
  fix: 'Save the file with LF line endings.',
  side: 'server',
})

function unrunnable(file: string, machine: Machine): Report | undefined {
  if (kindOf(file) === 'folder')
    return {
      message: `${file} is a folder, not a program.`,
      fix: 'Make the command the program that runs the server, such as node or python, with the script as its first argument.',
    }
  if (kindOf(file) === 'plain')
    return {
      message: `${file} exists, but is not executable.`,
      fix: `Run: ${joinCommand(['chmod', '+x', file])}. Or make its interpreter the command, and this file the first argument.`,
    }
  const line = shebangOf(file)
  if (line?.endsWith('\r')) return carriageReturn(file)
  const [interpreter] = line?.trim().split(/\s/) ?? []
  if (!interpreter || kindOf(interpreter) === 'executable') return undefined
  const places = findCommand(basename(interpreter), machine)
  return {
    message: `The first line of ${file} names the interpreter ${interpreter}, which does not exist or cannot be run.`,
    fix: `Change that line to ${places[0] ? `#!${places[0]}` : 'name an interpreter that is installed'}. If the script belongs to a virtual environment that was moved, create that again.`,
    side: 'server',
    evidence: alsoFound(places),
  }
}

function wordsOf(line: string): string[] {
  try {
    return splitCommand(line)
  } catch {
    return line.trim().split(/\s+/)
  }
}

function oneString([file = '', ...rest]: string[], cwd: string): Report | undefined {
  const [first = '', ...args] = wordsOf(file)
  // A path may have spaces of its own.
  const isProgram = !hasFolder(first) || kindOf(resolve(cwd, first)) === 'executable'
  if (first === file || !/[\s"']/.test(file) || !isProgram) return undefined
  return {
    message: `No shell reads the command, so all of ${JSON.stringify(file)} was taken as the name of a program.`,
    fix: `Give each word separately, without a shell's quotes: "command": ${JSON.stringify(first)}, "args": ${JSON.stringify([...args, ...rest])}`,
  }
}

function notFound(file: string, cwd: string, machine: Machine): Report {
  const name = basename(file)
  const other = OTHER_NAMES[name]
  const places = [name, ...(other ? [other] : [])].flatMap((each) => findCommand(each, machine))
  const local = resolve(cwd, file)
  if (!hasFolder(file) && kindOf(local) === 'executable') places.push(local)
  const [best] = places
  const isUnexpanded = /^~|\$\{?\w|%\w+%/.test(file)
  const message = isUnexpanded
    ? `${file} does not exist: no shell reads the command, so ~ and variables are not expanded.`
    : hasFolder(file)
      ? `${local} does not exist.`
      : `"${file}" is in no folder of the PATH that it was started with.${best ? " It is on this machine, but a desktop client does not get your shell's PATH." : ' Nor is it in the usual places on this machine.'}`
  const expanded = file.replace(/^(?:~|\$HOME|\$\{HOME\}|%USERPROFILE%)(?=[\\/])/, () => machine.home)
  const path = expanded !== file && kindOf(expanded) === 'executable' ? expanded : best
  const fix = path
    ? `In the server's entry, replace ${file} with the absolute path: ${path}`
    : hasFolder(file)
      ? "Correct the path in the server's entry, and make it absolute."
      : installAdvice(name)
  return { message, fix, evidence: alsoFound(places) }
}

/** Undefined if the files show nothing wrong, as when they have been put right since. */
export function whyNotStarted({ command, cwd, path }: Start, machine: Machine): Report | undefined {
  const [file = ''] = command ?? []
  if (cwd !== null && kindOf(cwd) !== 'folder')
    return {
      message: `The working directory ${cwd} does not exist, or is no folder.`,
      fix: "Create it, or correct the working directory in the server's entry.",
    }
  const from = cwd ?? machine.home
  const folders = (path ?? '').split(delimiter).map((folder) => resolve(from, folder))
  const files = hasFolder(file)
    ? [resolve(from, file)].filter((each) => kindOf(each) !== 'missing')
    : filesNamed(file, folders, machine)
  const found = files.find((each) => kindOf(each) === 'executable') ?? files[0]
  if (found) return unrunnable(found, machine)
  return oneString(command ?? [], from) ?? notFound(file, from, machine)
}

/** The command was a script or a shell, and says on stderr that what it runs in turn is missing. */
export function whatWasMissing(
  stderr: string,
  { command, path }: Start,
  machine: Machine,
): Report | undefined {
  const [file = ''] = command ?? []
  if (/\benv: .*(?:\\r|\^M)|^['’]?: No such file/m.test(stderr)) return carriageReturn(file)
  const name = INNER_FAILURES.map((pattern) => pattern.exec(stderr)?.[1]).find(Boolean)
  if (!name) return undefined
  const places = findCommand(basename(name), machine)
  const [best] = places
  return {
    message: `${file} started, but needs "${name}", which is ${hasFolder(name) ? 'not there' : 'in no folder of the PATH that it was started with'}.`,
    fix: !best
      ? installAdvice(name)
      : hasFolder(name)
        ? `Replace ${name} with ${best}`
        : `Add this to "env" in the server's entry: "PATH": ${JSON.stringify([dirname(best), path].filter(Boolean).join(delimiter))}`,
    evidence: alsoFound(places),
  }
}
