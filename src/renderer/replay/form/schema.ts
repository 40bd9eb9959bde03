// A JSON schema, read as far as a form needs it. Nothing is compiled: the page may not evaluate code.
import { Json } from '../../components/json.ts'
import { childrenOf } from '../../servers/parameters.ts'

export type FieldKind = 'string' | 'number' | 'boolean' | 'choice' | 'array' | 'object' | 'json'

const MOST_LAYERS = 20
const DEEPEST_START = 4
const ANYTHING = new Json('{}')

const isNull = (schema: Json) => schema.get('type')?.string === 'null'

function referenced(schema: Json, root: Json): Json | undefined {
  const [start, ...steps] = schema.get('$ref')?.string?.split('/') ?? []
  const step = (at: Json | undefined, key: string) => at?.get(key.replaceAll('~1', '/').replaceAll('~0', '~'))
  return start === '#' ? steps.reduce(step, root) : undefined
}

const variantsOf = (schema: Json) => childrenOf(schema.get('anyOf') ?? schema.get('oneOf'))

export class Schema {
  readonly #root: Json
  /** The schema and all that holds with it: what it refers to, `allOf`, and the X of "X or null". */
  readonly #layers: Json[]

  constructor(own: Json = ANYTHING, root: Json = own) {
    this.#root = root
    const layers = new Set([own])
    for (const layer of layers) {
      const variants = variantsOf(layer).filter((variant) => !isNull(variant))
      const inner = [
        referenced(layer, root),
        ...childrenOf(layer.get('allOf')),
        variants.length === 1 ? variants[0] : undefined,
      ]
      for (const each of inner) if (each && layers.size < MOST_LAYERS) layers.add(each)
    }
    this.#layers = [...layers]
  }

  #all(keyword: string): Json[] {
    return this.#layers.flatMap((layer) => layer.get(keyword) ?? [])
  }

  get(keyword: string): Json | undefined {
    return this.#all(keyword)[0]
  }

  /** Empty if any will do. */
  get types(): string[] {
    const type = this.get('type')
    return type?.string ? [type.string] : childrenOf(type).map(({ display }) => display)
  }

  get allowsNull(): boolean {
    return this.types.includes('null') || this.#layers.flatMap(variantsOf).some(isNull)
  }

  /** The alternatives, where there are several besides null. */
  get variants(): Schema[] {
    const lists = this.#layers.map((layer) => variantsOf(layer).filter((variant) => !isNull(variant)))
    return (lists.find((list) => list.length > 1) ?? []).map((variant) => new Schema(variant, this.#root))
  }

  /** The only values that fit, if it lists them. */
  get choices(): Json[] | undefined {
    const only = this.get('const')
    if (only) return [only]
    if (this.get('enum')) return childrenOf(this.get('enum'))
    const constants = this.variants.map((variant) => variant.get('const'))
    return constants.length > 0 && constants.every((each) => each !== undefined) ? constants : undefined
  }

  get properties(): Map<string, Schema> {
    const all = this.#all('properties').flatMap(childrenOf)
    return new Map(all.map((property) => [String(property.key), new Schema(property, this.#root)]))
  }

  get required(): Set<string> {
    const names = this.#all('required').flatMap(childrenOf)
    return new Set(names.map(({ display }) => display))
  }

  /** Of an array's items, or of the members that `properties` does not name. A tuple's may be anything. */
  inner(keyword: 'items' | 'additionalProperties'): Schema {
    const inner = this.get('prefixItems') || this.get('patternProperties') ? undefined : this.get(keyword)
    return new Schema(inner?.kind === 'object' ? inner : ANYTHING, this.#root)
  }

  get kind(): FieldKind {
    if (this.choices) return 'choice'
    const [type, ...others] = this.types.filter((each) => each !== 'null')
    if (others.length > 0) return 'json'
    if (type === 'integer') return 'number'
    if (type === 'string' || type === 'number' || type === 'boolean' || type === 'array') return type
    return this.properties.size > 0 ? 'object' : 'json'
  }

  /** A value to start from, as JSON text: the default, or else the least that is required. */
  start(depth = 0): string {
    const given = this.get('default')
    if (given && given.text !== 'null') return given.text
    const { kind, required } = this
    if (kind === 'choice') return this.choices?.[0]?.text ?? 'null'
    if (kind === 'number') return this.get('minimum')?.text ?? '0'
    if (kind === 'json') return this.types.includes('object') ? '{}' : '""'
    if (kind !== 'object') return { string: '""', boolean: 'false', array: '[]' }[kind]
    const members = [...this.properties]
      .filter(([name]) => required.has(name) && depth < DEEPEST_START)
      .map(([name, schema]) => `${JSON.stringify(name)}:${schema.start(depth + 1)}`)
    return `{${members.join()}}`
  }
}
