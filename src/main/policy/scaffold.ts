// A policy to start from, which lists a server's tools and restricts nothing.
import { tryParse } from '../../shared/json-text.ts'
import type { ToolInfo } from '../../shared/policies.ts'
import { maskSecrets } from '../../shared/secrets.ts'
import { objectOr, stringOr } from '../protocol/message.ts'
import { EVERY_TOOL } from './rules.ts'
import { yamlString } from './yaml-edit.ts'

const WIDTH = 100
const MOST_CHARACTERS = 1000
/** YAML allows no longer key on one line with its colon. */
const LONGEST_KEY = 1000

export const byName = (a: { name: string }, b: { name: string }): number =>
  a.name.localeCompare(b.name, 'en') || (a.name < b.name ? -1 : 1)

/** A server's words, wrapped. Nothing in them can end the comment, drive a terminal or reorder the line. */
function comment(indent: string, text: string, hanging = ''): string[] {
  const safe = maskSecrets(text)
    .replaceAll(/[\s\p{Cc}\p{Cf}\p{Cs}\ufffe\uffff]+/gu, ' ')
    .trim()
  const short =
    safe.length > MOST_CHARACTERS ? `${safe.slice(0, MOST_CHARACTERS).replace(/\p{Cs}$/u, '')}…` : safe
  const lines = short.match(new RegExp(String.raw`\S.{0,${WIDTH}}(?= |$)|\S+`, 'gu')) ?? []
  // Editors take "# yaml-language-server: $schema=…" as an order to fetch that address.
  return lines.map(
    (line, at) =>
      `${indent}# ${at > 0 ? hanging : ''}${line.replace(/^(?=yaml-language-server|\$schema)/, '> ')}`,
  )
}

// A path cannot reach into lists, so only objects are opened.
const DEEPEST_PARAMETER = 3

function parameterLines(schema: unknown, path: string[]): string[] {
  const { properties, required } = objectOr(schema)
  return Object.entries(objectOr(properties)).flatMap(([name, property]) => {
    const { type, description, enum: choices } = objectOr(property)
    const types = [type].flat().filter((each) => typeof each === 'string')
    const facts = [
      types.join(' or '),
      Array.isArray(required) && required.includes(name) && 'required',
      Array.isArray(choices) && `one of ${JSON.stringify(choices)}`,
    ].filter(Boolean)
    const here = [...path, name]
    const head = here.join('.') + (facts.length > 0 ? ` (${facts.join(', ')})` : '')
    const lines = comment('  ', [head, stringOr(description)].filter(Boolean).join(': '), '  ')
    return here.length > DEEPEST_PARAMETER ? lines : [...lines, ...parameterLines(property, here)]
  })
}

function toolLines({ name, description, inputSchema, readOnly }: ToolInfo): string[] {
  const key = yamlString(name)
  if (name === EVERY_TOOL || key.length > LONGEST_KEY)
    return [...comment('  ', `No rule can name the tool ${key}.`), '']
  return [
    ...comment('  ', description ?? ''),
    ...(readOnly ? ['  # The server marks it read-only.'] : []),
    ...parameterLines(tryParse(inputSchema ?? ''), ['args']),
    `  ${key}:`,
    '    rules: []',
    '',
  ]
}

export function scaffold(server: string, tools: ToolInfo[]): string {
  const unique = [...new Map(tools.map((tool) => [tool.name, tool])).values()]
  return [
    'version: "1"',
    `description: ${yamlString(`Policy for ${server}`)}`,
    '# With "deny", a tool that is not listed below is refused.',
    'default: allow',
    '',
    'tools:',
    ...unique.toSorted(byName).flatMap(toolLines),
    '  # A limit that all tools share:',
    '  # "*":',
    '  #   rules:',
    '  #     - name: global rate limit',
    '  #       rate_limit: 60/minute',
    '',
  ].join('\n')
}
