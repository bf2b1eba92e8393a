//! The 48 change types of Fluri and Gall's taxonomy, then those that extend it, and how much each matters.

use ChangeType::*;

use crate::syntax::label::Label;

named_enum! {
    pub enum ChangeType {
        AddingAttributeModifiability = "ADDING_ATTRIBUTE_MODIFIABILITY",
        AddingClassDerivability = "ADDING_CLASS_DERIVABILITY",
        AddingMethodOverridability = "ADDING_METHOD_OVERRIDABILITY",
        AdditionalClass = "ADDITIONAL_CLASS",
        AdditionalFunctionality = "ADDITIONAL_FUNCTIONALITY",
        AdditionalObjectState = "ADDITIONAL_OBJECT_STATE",
        AlternativePartDelete = "ALTERNATIVE_PART_DELETE",
        AlternativePartInsert = "ALTERNATIVE_PART_INSERT",
        AttributeRenaming = "ATTRIBUTE_RENAMING",
        AttributeTypeChange = "ATTRIBUTE_TYPE_CHANGE",
        ClassRenaming = "CLASS_RENAMING",
        CommentDelete = "COMMENT_DELETE",
        CommentInsert = "COMMENT_INSERT",
        CommentMove = "COMMENT_MOVE",
        CommentUpdate = "COMMENT_UPDATE",
        ConditionExpressionChange = "CONDITION_EXPRESSION_CHANGE",
        DecreasingAccessibilityChange = "DECREASING_ACCESSIBILITY_CHANGE",
        DocDelete = "DOC_DELETE",
        DocInsert = "DOC_INSERT",
        DocUpdate = "DOC_UPDATE",
        IncreasingAccessibilityChange = "INCREASING_ACCESSIBILITY_CHANGE",
        MethodRenaming = "METHOD_RENAMING",
        ParameterDelete = "PARAMETER_DELETE",
        ParameterInsert = "PARAMETER_INSERT",
        ParameterOrderingChange = "PARAMETER_ORDERING_CHANGE",
        ParameterRenaming = "PARAMETER_RENAMING",
        ParameterTypeChange = "PARAMETER_TYPE_CHANGE",
        ParentClassChange = "PARENT_CLASS_CHANGE",
        ParentClassDelete = "PARENT_CLASS_DELETE",
        ParentClassInsert = "PARENT_CLASS_INSERT",
        ParentInterfaceChange = "PARENT_INTERFACE_CHANGE",
        ParentInterfaceDelete = "PARENT_INTERFACE_DELETE",
        ParentInterfaceInsert = "PARENT_INTERFACE_INSERT",
        RemovedClass = "REMOVED_CLASS",
        RemovedFunctionality = "REMOVED_FUNCTIONALITY",
        RemovedObjectState = "REMOVED_OBJECT_STATE",
        RemovingAttributeModifiability = "REMOVING_ATTRIBUTE_MODIFIABILITY",
        RemovingClassDerivability = "REMOVING_CLASS_DERIVABILITY",
        RemovingMethodOverridability = "REMOVING_METHOD_OVERRIDABILITY",
        ReturnTypeChange = "RETURN_TYPE_CHANGE",
        ReturnTypeDelete = "RETURN_TYPE_DELETE",
        ReturnTypeInsert = "RETURN_TYPE_INSERT",
        StatementDelete = "STATEMENT_DELETE",
        StatementInsert = "STATEMENT_INSERT",
        StatementOrderingChange = "STATEMENT_ORDERING_CHANGE",
        StatementParentChange = "STATEMENT_PARENT_CHANGE",
        StatementUpdate = "STATEMENT_UPDATE",
        UnclassifiedChange = "UNCLASSIFIED_CHANGE",

        AnnotationDelete = "EXT_ANNOTATION_DELETE",
        AnnotationInsert = "EXT_ANNOTATION_INSERT",
        AnnotationUpdate = "EXT_ANNOTATION_UPDATE",
        DirectiveDelete = "EXT_DIRECTIVE_DELETE",
        DirectiveInsert = "EXT_DIRECTIVE_INSERT",
        DirectiveUpdate = "EXT_DIRECTIVE_UPDATE",
        EnumConstantDelete = "EXT_ENUM_CONSTANT_DELETE",
        EnumConstantInsert = "EXT_ENUM_CONSTANT_INSERT",
        EnumConstantRenaming = "EXT_ENUM_CONSTANT_RENAMING",
        ImportDelete = "EXT_IMPORT_DELETE",
        ImportInsert = "EXT_IMPORT_INSERT",
        ImportUpdate = "EXT_IMPORT_UPDATE",
        InitializerDelete = "EXT_INITIALIZER_DELETE",
        InitializerInsert = "EXT_INITIALIZER_INSERT",
        InitializerUpdate = "EXT_INITIALIZER_UPDATE",
        MemberOrderingChange = "EXT_MEMBER_ORDERING_CHANGE",
        ModifierDelete = "EXT_MODIFIER_DELETE",
        ModifierInsert = "EXT_MODIFIER_INSERT",
        ModifierUpdate = "EXT_MODIFIER_UPDATE",
        ModuleDelete = "EXT_MODULE_DELETE",
        ModuleInsert = "EXT_MODULE_INSERT",
        ModuleRenaming = "EXT_MODULE_RENAMING",
        ThrowsDelete = "EXT_THROWS_DELETE",
        ThrowsInsert = "EXT_THROWS_INSERT",
        ThrowsUpdate = "EXT_THROWS_UPDATE",
        TopLevelStatementDelete = "EXT_TOP_LEVEL_STATEMENT_DELETE",
        TopLevelStatementInsert = "EXT_TOP_LEVEL_STATEMENT_INSERT",
        TopLevelStatementUpdate = "EXT_TOP_LEVEL_STATEMENT_UPDATE",
        TypeAliasChange = "EXT_TYPE_ALIAS_CHANGE",
        TypeParameterDelete = "EXT_TYPE_PARAMETER_DELETE",
        TypeParameterInsert = "EXT_TYPE_PARAMETER_INSERT",
        TypeParameterUpdate = "EXT_TYPE_PARAMETER_UPDATE",
    }
}

named_enum! {
    pub enum Significance {
        None = "NONE",
        Low = "LOW",
        Medium = "MEDIUM",
        High = "HIGH",
        Crucial = "CRUCIAL",
    }
}

impl ChangeType {
    pub fn is_extension(self) -> bool {
        self > UnclassifiedChange
    }

    /// Whether a whole member came (true) or went (false).
    pub fn comes_or_goes(self) -> Option<bool> {
        match self {
            AdditionalClass | AdditionalFunctionality | AdditionalObjectState | ModuleInsert => Some(true),
            RemovedClass | RemovedFunctionality | RemovedObjectState | ModuleDelete => Some(false),
            _ => None,
        }
    }

    /// `exposed` says whether the member is declared public or protected.
    pub fn significance(self, exposed: bool) -> Significance {
        match self {
            CommentDelete | CommentInsert | CommentMove | CommentUpdate | DocDelete | DocInsert
            | DocUpdate | UnclassifiedChange | ImportInsert | ImportDelete | ImportUpdate
            | MemberOrderingChange => Significance::None,
            AdditionalClass
            | AdditionalFunctionality
            | AdditionalObjectState
            | AddingAttributeModifiability
            | AddingClassDerivability
            | AddingMethodOverridability
            | StatementInsert
            | StatementUpdate
            | StatementOrderingChange
            | AnnotationInsert
            | AnnotationDelete
            | AnnotationUpdate
            | DirectiveInsert
            | DirectiveDelete
            | DirectiveUpdate
            | EnumConstantInsert
            | InitializerInsert
            | InitializerUpdate
            | ModuleInsert
            | TopLevelStatementInsert
            | TopLevelStatementUpdate => Significance::Low,
            IncreasingAccessibilityChange
            | ParameterRenaming
            | StatementDelete
            | ConditionExpressionChange
            | StatementParentChange
            | AlternativePartInsert
            | AlternativePartDelete
            | InitializerDelete
            | ModifierInsert
            | ModifierDelete
            | ModifierUpdate
            | TopLevelStatementDelete => Significance::Medium,
            ClassRenaming | MethodRenaming | AttributeRenaming | EnumConstantRenaming | ModuleRenaming => {
                if exposed {
                    Significance::High
                } else {
                    Significance::Medium
                }
            }
            DecreasingAccessibilityChange => Significance::High,
            RemovedClass
            | RemovedFunctionality
            | RemovedObjectState
            | AttributeTypeChange
            | RemovingAttributeModifiability
            | ParameterInsert
            | ParameterDelete
            | ParameterTypeChange
            | ParameterOrderingChange
            | ReturnTypeInsert
            | ReturnTypeDelete
            | ReturnTypeChange
            | EnumConstantDelete
            | ModuleDelete
            | ThrowsInsert
            | ThrowsDelete
            | ThrowsUpdate
            | TypeAliasChange
            | TypeParameterInsert
            | TypeParameterDelete
            | TypeParameterUpdate => {
                if exposed {
                    Significance::Crucial
                } else {
                    Significance::High
                }
            }
            RemovingMethodOverridability
            | RemovingClassDerivability
            | ParentClassInsert
            | ParentClassDelete
            | ParentClassChange
            | ParentInterfaceInsert
            | ParentInterfaceDelete
            | ParentInterfaceChange => Significance::Crucial,
        }
    }
}

/// The types for something that was inserted, deleted or updated.
#[derive(Clone, Copy)]
pub struct Family(pub ChangeType, pub ChangeType, pub ChangeType);

impl Family {
    pub const CLASS: Self = Self(AdditionalClass, RemovedClass, ClassRenaming);
    pub const FUNCTION: Self = Self(AdditionalFunctionality, RemovedFunctionality, MethodRenaming);
    pub const FIELD: Self = Self(AdditionalObjectState, RemovedObjectState, AttributeRenaming);
    pub const COMMENT: Self = Self(CommentInsert, CommentDelete, CommentUpdate);
    pub const DOC: Self = Self(DocInsert, DocDelete, DocUpdate);
    pub const PARENT_CLASS: Self = Self(ParentClassInsert, ParentClassDelete, ParentClassChange);
    pub const PARENT_INTERFACE: Self =
        Self(ParentInterfaceInsert, ParentInterfaceDelete, ParentInterfaceChange);
    pub const RETURN_TYPE: Self = Self(ReturnTypeInsert, ReturnTypeDelete, ReturnTypeChange);
    pub const STATEMENT: Self = Self(StatementInsert, StatementDelete, StatementUpdate);
    pub const ANNOTATION: Self = Self(AnnotationInsert, AnnotationDelete, AnnotationUpdate);
    pub const DIRECTIVE: Self = Self(DirectiveInsert, DirectiveDelete, DirectiveUpdate);
    pub const ENUM_CONSTANT: Self = Self(EnumConstantInsert, EnumConstantDelete, EnumConstantRenaming);
    pub const IMPORT: Self = Self(ImportInsert, ImportDelete, ImportUpdate);
    pub const INITIALIZER: Self = Self(InitializerInsert, InitializerDelete, InitializerUpdate);
    pub const MODIFIER: Self = Self(ModifierInsert, ModifierDelete, ModifierUpdate);
    pub const MODULE: Self = Self(ModuleInsert, ModuleDelete, ModuleRenaming);
    pub const THROWS: Self = Self(ThrowsInsert, ThrowsDelete, ThrowsUpdate);
    pub const TOP_LEVEL_STATEMENT: Self =
        Self(TopLevelStatementInsert, TopLevelStatementDelete, TopLevelStatementUpdate);
    pub const TYPE_PARAMETER: Self = Self(TypeParameterInsert, TypeParameterDelete, TypeParameterUpdate);
    pub const UNCLASSIFIED: Self = Self::only(UnclassifiedChange);

    pub const fn only(change_type: ChangeType) -> Self {
        Self(change_type, change_type, change_type)
    }

    /// For a part of a declaration or body, where its label says enough.
    pub fn of_part(label: Label) -> Self {
        match label {
            Label::Doc => Self::DOC,
            Label::Superclass => Self::PARENT_CLASS,
            Label::SuperInterface => Self::PARENT_INTERFACE,
            Label::Annotation => Self::ANNOTATION,
            Label::Directive => Self::DIRECTIVE,
            Label::Import => Self::IMPORT,
            Label::Value | Label::Initializer => Self::INITIALIZER,
            Label::Modifier | Label::Keyword | Label::Access | Label::Receiver => Self::MODIFIER,
            Label::Throws => Self::THROWS,
            Label::TypeParameter | Label::Constraint => Self::TYPE_PARAMETER,
            _ => Self::UNCLASSIFIED,
        }
    }

    /// The type for something that is on the sides given.
    pub fn pick(self, in_old: bool, in_new: bool) -> ChangeType {
        match (in_old, in_new) {
            (false, _) => self.0,
            (_, false) => self.1,
            _ => self.2,
        }
    }
}
