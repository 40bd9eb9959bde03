// The items in one page of a list.
import { LISTS, type Item, type ListKind } from '../../shared/catalogue.ts'
import { itemsOf } from '../../shared/json-fields.ts'
import { textAt, tryParse } from '../../shared/json-text.ts'
import { objectOr, stringOr } from './message.ts'

/** From the text of an answer, one for each member of its list. One that has no name is called "". */
export function itemsIn(answer: string, kind: ListKind): Item[] {
  return itemsOf(textAt(answer, ['result', kind])).map((definition) => {
    return { name: stringOr(objectOr(tryParse(definition))[LISTS[kind].identifier]) ?? '', definition }
  })
}
