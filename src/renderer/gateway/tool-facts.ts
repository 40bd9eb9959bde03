// What the editor needs to know of a tool, read from its definition.
import type { HostedTool } from '../../shared/gateway.ts'
import { Json } from '../components/json.ts'
import { parametersOf, type Parameter } from '../servers/parameters.ts'

export function factsOf({ definition }: HostedTool) {
  const tool = new Json(definition)
  const schema = tool.get('inputSchema')
  const all = schema ? parametersOf(schema) : []
  // Fields of fields have a path with a dot or brackets, which an argument's own name may have too.
  const isArgument = ({ path }: Parameter) => !/[.[]/.test(path) || schema?.get('properties')?.get(path)
  return {
    description: tool.get('description')?.string ?? '',
    isReadOnly: tool.get('annotations')?.get('readOnlyHint')?.text === 'true',
    parameters: all.filter(isArgument),
  }
}
