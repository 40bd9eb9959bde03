// One value of a config file, which knows its place and reports what is wrong with it. No message quotes a value.
import { distance } from 'fastest-levenshtein'
import type { ConfigProblem } from '../../../shared/gateway-config.ts'
import { isObject, scalarText } from '../../../shared/json-text.ts'
import { maskSecrets } from '../../../shared/secrets.ts'
import { type Tree } from '../../clients/text/tree.ts'
import { type Position } from '../../system/positions.ts'

export interface Report {
  positionOf(offset: number): Position
  problems: ConfigProblem[]
  warnings: ConfigProblem[]
}

const letters = (key: string) => key.toLowerCase().replaceAll(/[^a-z\d]/g, '')
const sorted = (key: string) => letters(key).split('').toSorted().join('')

/** The key that was likely meant. */
export function nearestKey(key: string, known: readonly string[]): string | undefined {
  const gap = (other: string) => (sorted(key) === sorted(other) ? 0 : distance(letters(key), letters(other)))
  return known
    .filter((other) => gap(other) <= Math.max(1, other.length / 4))
    .toSorted((a, b) => gap(a) - gap(b))[0]
}

export class Field {
  readonly #report: Report
  readonly #tree: Tree
  readonly #path: string

  constructor(report: Report, tree: Tree, path = '') {
    this.#report = report
    this.#tree = tree
    this.#path = path
  }

  get value(): unknown {
    return this.#tree.value
  }

  get problemCount(): number {
    return this.#report.problems.length
  }

  fail(message: string): undefined {
    this.#report.problems.push(this.#problem(message))
    return undefined
  }

  warn(message: string): undefined {
    this.#report.warnings.push(this.#problem(message))
    return undefined
  }

  /** A null counts as absent. */
  get(key: string): Field | undefined {
    const tree = this.#tree.members.get(key)
    return tree && tree.value !== null ? this.#member(key, tree) : undefined
  }

  /** Reports repeated keys, so call it once. */
  members(): [string, Field][] {
    if (!isObject(this.value)) return this.fail('It must be an object, in braces.') ?? []
    return [...this.#tree.members].map(([key, tree]) => {
      const [field, [first, second]] = [this.#member(key, tree), tree.mentions]
      if (first && second)
        field.fail(`This key is also at line ${this.#report.positionOf(first.start).line}. Keep one.`)
      return [key, field]
    })
  }

  items(): Field[] {
    if (!Array.isArray(this.value)) return this.fail('It must be a list, in square brackets.') ?? []
    return this.#tree.items.map((item, index) => new Field(this.#report, item, `${this.#path}[${index}]`))
  }

  text(): string | undefined {
    return typeof this.value === 'string' ? this.value : this.fail('It must be text, in quotes.')
  }

  flag(): boolean | undefined {
    return typeof this.value === 'boolean'
      ? this.value
      : this.fail('It must be true or false, without quotes.')
  }

  oneOf<Choice extends string>(...choices: Choice[]): Choice | undefined {
    const given = scalarText(this.value).trim().toLowerCase()
    return (
      choices.find((choice) => choice === given) ??
      this.fail(`It must be ${choices.map((choice) => `"${choice}"`).join(' or ')}.`)
    )
  }

  failAsUnknown(key: string, known: readonly string[]): undefined {
    const near = nearestKey(key, known)
    return this.fail(`Unknown key. ${near ? `Did you mean "${near}"?` : `The keys are ${known.join(', ')}.`}`)
  }

  #member(key: string, tree: Tree): Field {
    // A whole header or assignment may have been written as a key.
    const shown = JSON.stringify(maskSecrets(key.replace(/(?<=[:=])[^]{8,}/, '…')))
    const step = /^[\w$-]+$/.test(key) ? `.${maskSecrets(key)}` : `[${shown}]`
    return new Field(this.#report, tree, (this.#path + step).replace(/^\./, ''))
  }

  #problem(message: string): ConfigProblem {
    const offset = this.#tree.mentions.at(-1)?.start ?? this.#tree.literal?.start ?? 0
    return { path: this.#path, message, ...this.#report.positionOf(offset) }
  }
}
