// The log of the process that hosts the service. It holds events and errors, never traffic.
import { appendFileSync, renameSync, statSync } from 'node:fs'
import { dirname } from 'node:path'
import { maskSecrets, REDACTED } from '../../shared/secrets.ts'
import { makeFolder } from './files.ts'
import { FILE_MODE, logFile } from './home.ts'
import { createLog, type Log, type LogLevel } from './log.ts'

export const LARGEST_LOG_BYTES = 1_000_000
const LONGEST_ENTRY = 8000

/** An error may quote a URL, and any part of its query may be a credential. */
const withoutSecrets = (text: string) =>
  maskSecrets(text, REDACTED)
    .replaceAll(/(?<=:\/\/)[^\s/@]+@/g, `${REDACTED}@`)
    .replaceAll(/(:\/\/[^\s?]{1,2000}\?)[^\s"']+/g, `$1${REDACTED}`)

export function appendToLog(file: string, level: LogLevel, message: string): void {
  // Later lines are indented, so that no text from outside can pass for an entry.
  const text = withoutSecrets(message)
    .slice(0, LONGEST_ENTRY)
    .replaceAll(/[^\P{Cc}\n]/gu, ' ')
    .replaceAll('\n', '\n  ')
  const entry = `${new Date().toISOString()} ${level} ${text}\n`
  try {
    makeFolder(dirname(file))
    const size = statSync(file, { throwIfNoEntry: false })?.size ?? 0
    if (size + Buffer.byteLength(entry) > LARGEST_LOG_BYTES) renameSync(file, `${file}.1`)
    appendFileSync(file, entry, { mode: FILE_MODE })
  } catch {
    // There is nowhere left to say so, and the app must go on.
  }
}

export const traceOf = (error: unknown): string => (error instanceof Error && error.stack) || String(error)

let kept: string | undefined

function logTo(also?: Log): Log {
  const at = (level: LogLevel) => (message: string) => {
    also?.[level](message)
    if (kept && level !== 'debug') appendToLog(kept, level, message)
  }
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') }
}

export const fileLog = logTo()
/** Its warnings and errors go to stderr too. */
export const hostLog = logTo(createLog('warn', (line) => process.stderr.write(line)))

/** From now on, both logs and every uncaught error go to this data folder's file. */
export function keepLog(home: string): void {
  if (!kept) process.on('uncaughtExceptionMonitor', (error) => fileLog.error(`Uncaught: ${traceOf(error)}`))
  kept = logFile(home)
}
