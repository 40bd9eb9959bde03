// Recordings as files, and calls as code.
import { z } from 'zod'
import { takes } from './api-call.ts'
import { plural } from './format.ts'

export const EXPORT_FORMATS = ['sluice', 'har', 'otlp', 'trace'] as const
export type ExportFormat = (typeof EXPORT_FORMATS)[number]
export const EXTENSIONS: Record<ExportFormat, string> = {
  sluice: 'sluice',
  har: 'har',
  otlp: 'otlp.json',
  trace: 'jsonl',
}

const SNIPPET_KINDS = ['json', 'curl', 'typescript', 'python'] as const
export type SnippetKind = (typeof SNIPPET_KINDS)[number]

/** The TypeScript method, the Python one, and the parameters that Python takes by name. */
export const SDK_METHODS = new Map<string, [typescript: string, python: string, ...parameters: string[]]>([
  ['tools/call', ['callTool', 'call_tool', 'name', 'arguments']],
  ['tools/list', ['listTools', 'list_tools', 'cursor']],
  ['prompts/get', ['getPrompt', 'get_prompt', 'name', 'arguments']],
  ['prompts/list', ['listPrompts', 'list_prompts', 'cursor']],
  ['resources/read', ['readResource', 'read_resource', 'uri']],
  ['resources/list', ['listResources', 'list_resources', 'cursor']],
  ['resources/templates/list', ['listResourceTemplates', 'list_resource_templates', 'cursor']],
  ['ping', ['ping', 'send_ping']],
])

/** In Base64 this fits one message of either carrier. */
export const UPLOAD_BYTES = 600_000

/** Where something was taken out, and what kind of thing. Never its value. */
export interface Removal {
  where: string
  kind: string
  count: number
}

export interface ExportReport {
  calls: number
  bytes: number
  removed: number
  /** The first places. Their counts add up to less than `removed` if there were many. */
  removals: Removal[]
}

export interface ImportReport {
  /** `present`: the store already had all that the file holds. `replaced`: it had a lesser copy. */
  outcome: 'imported' | 'present' | 'replaced'
  session: string
  name: string
  calls: number
  /** The first lines that could not be read. */
  problems: { line: number; message: string }[]
  problemCount: number
  remarks: string[]
}

export function describeImport({ outcome, name, calls }: ImportReport): string {
  if (outcome === 'present') return `"${name}" is already here, so nothing was added.`
  return `Imported "${name}" with ${plural(calls, 'call')}${outcome === 'replaced' ? ', in place of a copy that held less' : ''}.`
}

const exportOptions = z.object({
  session: z.string(),
  format: z.enum(EXPORT_FORMATS),
  reveal: z.boolean(),
  filter: z.string(),
})
export type ExportOptions = z.output<typeof exportOptions>

/** Chosen at random by the caller. It names the work in `shareProgress`, and its file while that is in transit. */
export const JOB = /^[\da-f]{32}$/
const job = z.string().regex(JOB)

export const shareApi = {
  'share.preview': takes(exportOptions.extend({ job })).gives<ExportReport>(),
  /** Without a `file`, the web host gives it out once, at `/download/JOB`. */
  'share.export': takes(exportOptions.extend({ job, file: z.string().optional() })).gives<ExportReport>(),
  /** Appends to the file that `share.import` will read. */
  'share.upload': takes(z.object({ job, base64: z.string() })).gives<null>(),
  'share.import': takes(z.object({ job, name: z.string() })).gives<ImportReport>(),
  /** Stops the work, and leaves nothing of it. */
  'share.cancel': takes(z.object({ job })).gives<null>(),
  'share.snippet': takes(
    z.object({ call: z.number().int(), kind: z.enum(SNIPPET_KINDS), reveal: z.boolean() }),
  ).gives<string>(),
}

export interface ShareEvents {
  /** `done` runs from 0 to 1. */
  shareProgress: { job: string; done: number }
}
